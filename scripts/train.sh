#!/bin/sh
# Runs every script in train/, each of which rebuilds its networks from a seed.
set -eu
cd "$(dirname "$0")/.."

if [ -z "${PYTHON:-}" ]; then
	PYTHON=build/train/bin/python
	[ -x "$PYTHON" ] || python3 -m venv build/train
	"$PYTHON" -m pip install -q --disable-pip-version-check -r train/requirements.txt
fi
if ! "$PYTHON" -c 'import torch, onnx'; then
	echo "$PYTHON lacks PyTorch or onnx: install train/requirements.txt, or leave PYTHON unset" >&2
	exit 1
fi

grep -l '^if __name__ == "__main__"' train/*.py | while read -r script; do
	echo "$script"
	"$PYTHON" "$script" </dev/null
done
