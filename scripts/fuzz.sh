#!/bin/bash
# Runs every fuzz target: ten minutes for the parsers of what comes from
# outside, and one for the rest. A crasher is saved under its package's testdata.
set -uo pipefail
cd "$(dirname "$0")/.." || exit

status=0
while IFS=: read -r file target; do
	case $target in
	FuzzRecord | FuzzToken | FuzzConfig | FuzzFrame | FuzzPipe) time=10m ;;
	*) time=1m ;;
	esac
	echo "== $target in $(dirname "$file"), for $time"
	go test -run '^$' -fuzz "^$target\$" -fuzztime "$time" -fuzzminimizetime 5s "$(dirname "$file")" </dev/null || status=1
done < <(grep -rPo --include='*_test.go' '^func \KFuzz\w*' . | sort)
exit "$status"
