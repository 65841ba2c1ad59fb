#!/bin/sh
# Packs what scripts/install.sh installs, and leaves one package of that format in build/.
# Usage: package.sh deb|rpm|archlinux
set -eu
cd "$(dirname "$0")/.."
umask 022

NFPM_VERSION=2.49.1

format=$1
case $format in
deb) suffix=deb PAM_MODULES=/usr/lib/$(cc -print-multiarch)/security ;;
rpm) suffix=rpm PAM_MODULES=/usr/lib64/security ;;
archlinux) suffix=pkg.tar.zst PAM_MODULES=/usr/lib/security ;;
*) echo "Usage: package.sh deb|rpm|archlinux" >&2 && exit 1 ;;
esac
[ "$format" = deb ] || echo "WARNING: the $format package is untested: nobody has installed one." >&2

nfpm=build/tools/nfpm
go version -m $nfpm 2>/dev/null | grep -q "nfpm/v2.v$NFPM_VERSION" ||
	GOBIN=$PWD/build/tools go install "github.com/goreleaser/nfpm/v2/cmd/nfpm@v$NFPM_VERSION"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
DESTDIR=$work/root PAM_MODULES=$PAM_MODULES scripts/install.sh install
rm "$work/root/usr/libexec/keyprint/installed"
[ "$format" != deb ] || install -Dm644 packaging/lintian-overrides "$work/root/usr/share/lintian/overrides/keyprint"

SOURCE_DATE_EPOCH=${SOURCE_DATE_EPOCH:-$(git log -1 --format=%ct 2>/dev/null || date +%s)}
VERSION=${VERSION:-0.2.0+git$(date -ud "@$SOURCE_DATE_EPOCH" +%Y%m%d%H%M%S)}
ARCH=$(go env GOARCH)
# The programs need the C library that they were linked with.
GLIBC=$(objdump -p bin/keyprint* bin/*.so | sed -n 's/.* GLIBC_\([0-9.]*\)$/\1/p' | sort -V | tail -n 1)
export SOURCE_DATE_EPOCH VERSION ARCH GLIBC

gzip -9n >"$work/root/usr/share/doc/keyprint/changelog.gz" <<END
keyprint ($VERSION) unstable; urgency=medium

  * Built from the source tree, whose commits are the history.

 -- $(sed -n 's/^maintainer: //p' packaging/nfpm.yaml)  $(date -Rud "@$SOURCE_DATE_EPOCH")
END

{
	cat packaging/nfpm.yaml
	echo contents:
	find "$work/root" -mindepth 1 \
		-type l -printf '  - {type: symlink, src: "%l", dst: "/%P"}\n' -o \
		-type d -regex "$work/root/.*keyprint.*" -printf '  - {type: dir, dst: "/%P"}\n' -o \
		-type f -path "$work/root/etc/*" -printf '  - {type: "config|noreplace", src: "%p", dst: "/%P"}\n' -o \
		-type f -printf '  - {src: "%p", dst: "/%P"}\n' | sort
} >"$work/nfpm.yaml"

mkdir "$work/out"
$nfpm package --config "$work/nfpm.yaml" --packager "$format" --target "$work/out" >/dev/null
rm -f build/keyprint*."$suffix"
mv "$work"/out/* build/
ls build/keyprint*."$suffix"
