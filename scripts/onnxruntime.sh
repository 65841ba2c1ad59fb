#!/bin/sh
# Puts ONNX Runtime and its notices in a folder. Debian 12 has no package, so
# it comes from Microsoft's own Python wheel, which holds the plain C library.
# Usage: onnxruntime.sh FOLDER
set -eu

version=1.21.0
machine=$(uname -m)
case $machine in
x86_64) sum=8a5d09815a9e209fa0cb20c2985b34ab4daeba7aea94d0f96b8751eb10403201 ;;
aarch64) sum=7f9156cf6f8ee133d07a751e6518cf6f84ed37fbf8243156bd4a2c4ee6e073c8 ;;
*) echo "Microsoft does not build ONNX Runtime for $machine." >&2 && exit 1 ;;
esac

"$(dirname "$0")/deps.sh" wheels
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
python3 -m pip download --quiet --disable-pip-version-check --retries 1 --no-deps --only-binary=:all: \
	--python-version 3.11 --platform "manylinux_2_28_$machine" --dest "$work" "onnxruntime==$version"
echo "$sum $(echo "$work"/*.whl)" | sha256sum --check --quiet
python3 -m zipfile --extract "$work"/*.whl "$work"
mkdir -p "$1"
cat "$work/onnxruntime/LICENSE" "$work/onnxruntime/ThirdPartyNotices.txt" >"$1/onnxruntime-notices.txt"
install -m644 "$work/onnxruntime/capi/libonnxruntime.so.$version" "$1/libonnxruntime.so.new"
mv "$1/libonnxruntime.so.new" "$1/libonnxruntime.so"
