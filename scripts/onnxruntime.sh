#!/bin/sh
# Puts ONNX Runtime and its notices in a folder. Debian 12 has no package, so
# it comes from Microsoft's own Python wheel, which holds the plain C library.
# Usage: onnxruntime.sh FOLDER
set -eu

version=1.32.0
machine=$(uname -m)
case $machine in
x86_64) sum=48b878f9551d465aa79ee94ecaf49a1f6b5d27f2975efa775ded374db14d0af1 ;;
aarch64) sum=4135431395c1f37de0811f452c20a8b774f51812fda6c49611ed9899bbdbeeb4 ;;
*) echo "Microsoft does not build ONNX Runtime for $machine." >&2 && exit 1 ;;
esac

"$(dirname "$0")/deps.sh" wheels
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m pip download --quiet --disable-pip-version-check --retries 1 --no-deps --only-binary=:all: \
	--python-version 3.14 --platform "manylinux_2_28_$machine" --dest "$work" "onnxruntime==$version"
echo "$sum $(echo "$work"/*.whl)" | sha256sum --check --quiet
python3 -m zipfile --extract "$work"/*.whl "$work"
mkdir -p "$1"
cat "$work/onnxruntime/LICENSE" "$work/onnxruntime/ThirdPartyNotices.txt" >"$1/onnxruntime-notices.txt"
install -m644 "$work/onnxruntime/capi/libonnxruntime.so.$version" "$1/libonnxruntime.so.new"
mv "$1/libonnxruntime.so.new" "$1/libonnxruntime.so"
