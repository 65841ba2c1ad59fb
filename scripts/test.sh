#!/bin/bash
# Runs every test with the race detector, and ends by naming those that skipped.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

log=$(mktemp)
trap 'rm -f "$log"' EXIT
# The seed makes property tests repeatable. RAPID_SEED=0 picks a new one.
RAPID_SEED=${RAPID_SEED:-1} go test -race -count=1 -timeout 15m -v ./... 2>&1 | tee "$log" | grep -E '^(ok|FAIL)\s'
status=${PIPESTATUS[0]}

[ "$status" = 0 ] || grep -Ev '^\s*(=== |--- PASS|PASS$|ok\s|\?\s)' "$log"
count() { grep -c -- "^--- $1" "$log"; }
if grep -q -- '--- SKIP' "$log"; then
	echo
	echo "!!! THESE TESTS WERE SKIPPED:"
	grep -E -- '--- SKIP|SKIPPED:' "$log"
	echo
fi
echo "$(count PASS) passed, $(count FAIL) failed, $(grep -c -- '--- SKIP' "$log") skipped"
exit "$status"
