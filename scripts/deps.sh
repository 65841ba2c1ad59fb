#!/bin/sh
# Installs the Debian packages that a job needs and that are missing.
# Usage: deps.sh run|wheels|test|lint
set -eu

missing=
program() { command -v "$1" >/dev/null 2>&1 || [ -x "/usr/sbin/$1" ] || missing="$missing $2"; }
file() { [ -e "$1" ] || missing="$missing $2"; }

case $1 in
run)
	# From 1.21 on, Go fetches the version that go.mod names. Debian 12's is 1.19.
	if ! "${GO:-go}" version 2>/dev/null | grep -qE ' go1\.(2[1-9]|[3-9][0-9])'; then
		echo "Building keyprint needs Go $(sed -n 's/^go //p' "$(dirname "$0")/../go.mod") on the PATH: get it from https://go.dev/dl." >&2
		exit 1
	fi
	program "${CC:-cc}" gcc
	if [ -z "$missing" ] && ! echo 'constexpr int c23 = 1;' | "${CC:-cc}" -std=c23 -fsyntax-only -x c - 2>/dev/null; then
		echo "Building keyprint needs a C23 compiler, such as GCC 16, as cc on the PATH or in CC." >&2
		exit 1
	fi
	file /usr/include/stdio.h libc6-dev
	file /usr/include/security/pam_modules.h libpam0g-dev
	file /usr/include/turbojpeg.h libturbojpeg0-dev
	file /usr/include/libfprint-2/fprint.h libfprint-2-dev
	file /usr/include/glib-2.0/glib.h libglib2.0-dev
	program pkg-config pkg-config
	program dbus-daemon dbus-daemon
	program swtpm swtpm
	;;
wheels)
	python3 -m pip --version >/dev/null 2>&1 || missing="$missing python3-pip"
	;;
test)
	program dbus-send dbus-bin
	program fprintd-enroll fprintd
	file /usr/share/pam-configs/fprintd libpam-fprintd
	program cryptsetup cryptsetup-bin
	program valgrind valgrind
	;;
lint)
	program shellcheck shellcheck
	python3 -c "import ensurepip" 2>/dev/null || missing="$missing python3-venv"
	;;
esac
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null 2>&1; then
	echo "Please install your system's equivalents of these Debian packages:$missing" >&2
	exit 1
fi
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
if [ -n "$as_root" ] && ! command -v sudo >/dev/null 2>&1; then
	echo "There is no sudo, so run this as root first: apt-get install$missing" >&2
	exit 1
fi
echo "Installing:$missing" >&2
$as_root apt-get update -qq
# shellcheck disable=SC2086 # one word for each package
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing >/dev/null
