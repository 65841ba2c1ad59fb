#!/bin/sh
# Prints keyprint's licence, and that of each Go module linked into its programs.
set -eu
cd "$(dirname "$0")/.."

cat LICENSE
printf '\nONNX Runtime is under the MIT licence: see /usr/libexec/keyprint/onnxruntime-notices.txt.\n'
printf '\n== The Go standard library\n\n'
cat "$(go env GOROOT)/LICENSE" 2>/dev/null || echo "Copyright 2009 The Go Authors, under the 3-clause BSD licence."
go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/... | sort -u | while read -r module dir; do
	printf '\n== %s\n' "$module"
	for file in "$dir"/LICEN[CS]E* "$dir"/COPYING* "$dir"/NOTICE*; do
		[ -f "$file" ] || continue
		echo
		if grep -q 'TERMS AND CONDITIONS FOR USE, REPRODUCTION' "$file"; then
			echo "Under the Apache License 2.0: see /usr/share/common-licenses/Apache-2.0."
		else
			cat "$file"
		fi
	done
done
