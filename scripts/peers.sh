#!/bin/sh
# Installs what "make bench" compares keyprint with: Howdy's libraries, in build/howdy.
# fprintd and pam_fprintd come with "scripts/deps.sh test".
set -eu
cd "$(dirname "$0")/.."

[ ! -e build/howdy/ready ] || exit 0
rm -rf build/howdy
if command -v micromamba >/dev/null 2>&1; then
	micromamba create -q -y -p "$PWD/build/howdy" -c conda-forge "python=$(cat .python-version)" pip 'dlib=*=cpu*' face_recognition_models
	build/howdy/bin/python -m pip install -q opencv-python-headless
else
	echo "Compiling dlib, which takes some minutes and needs a C++ compiler and CMake." >&2
	python3 -m venv build/howdy
	build/howdy/bin/python -m pip install -q dlib face_recognition_models opencv-python-headless
fi
touch build/howdy/ready
