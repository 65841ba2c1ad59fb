#!/bin/sh
# The story of one enrolment. It runs inside "keyprint sandbox".
# Usage: demo.sh DRAW, where DRAW is built from internal/synth/draw
set -eu

palms=$KEYPRINT_SANDBOX/palms
record=$KEYPRINT_SANDBOX/state/tpm/records/$(id -u)/palm.1.kpr
"$1" palm "$palms"
"$1" finger "$palms/fingers"
cd "$palms"

step() { printf '\n== %s\n' "$*"; }

# Shows a command and runs it. Any other exit status ends the demo.
expect() {
	want=$1
	shift
	echo "\$ $*"
	got=0
	"$@" 2>&1 || got=$?
	[ "$got" = "$want" ] || {
		echo "The demo failed: the exit status was $got and should be $want." >&2
		exit 1
	}
}

key_from() {
	keyprint feed palm "$1"
	key=$(keyprint key demo)
	echo "$key" | sha256sum | cut -c1-16
}

step "Enrol a synthetic palm: a random key is bound to it, and the TPM seals the helper data"
expect 0 keyprint feed palm 1/[1-5].png
expect 0 keyprint enroll palm
expect 0 keyprint list

step "Log in through libpam with a new image of that palm"
expect 0 keyprint feed palm 1/6.png
expect 0 keyprint verify

step "Another palm is refused"
expect 0 keyprint feed palm 2/6.png
expect 1 keyprint verify

step "Two more images of the first palm give the same key back"
first=$(key_from 1/7.png)
second=$(key_from 1/8.png)
echo "hash of the key from 1/7.png: $first"
echo "hash of the key from 1/8.png: $second"
[ "$first" = "$second" ]

step "All that the disk holds: where the TPM's key is, a failure count, and one encrypted record"
(cd "$KEYPRINT_SANDBOX/state" && find . -type f -printf '%5s bytes  %P\n' | sort -k3)
od -A d -t x1z "$record"

step "Revoke it. Even a copy of the record is now of no use"
cp "$record" backup
expect 0 keyprint remove palm
cp backup "$record"
expect 0 keyprint feed palm 1/6.png
expect 2 keyprint verify

step "A fingerprint works the same way"
expect 0 keyprint remove palm
expect 0 keyprint feed finger fingers/1/[1-5].png
expect 0 keyprint enroll finger
expect 0 keyprint feed finger fingers/1/6.png
expect 0 keyprint verify
expect 0 keyprint feed finger fingers/2/6.png
expect 1 keyprint verify

printf '\nThe demo passed.\n'
