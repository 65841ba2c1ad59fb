#!/bin/sh
# Installs the files in packaging/files, or takes them away again. With DESTDIR
# it only writes below that folder; without, it also runs the packages' hooks.
# Usage: [DESTDIR=FOLDER] [PAM_MODULES=FOLDER] install.sh install|uninstall|purge
set -eu
cd "$(dirname "$0")/.."
umask 022

root=${DESTDIR:-}
# Uninstalling reads this, so it needs no build and suits any version.
receipt=$root/usr/libexec/keyprint/installed

die() { echo "$*" >&2 && exit 1; }
hook() { [ -n "$root" ] || sh "packaging/hooks/$1" "$2"; }
copy() { if [ -x "$1" ]; then install -m755 "$1" "$2"; else install -m644 "$1" "$2"; fi; }
shrink() { ! command -v strip >/dev/null || strip -R .comment --strip-unneeded "$1"; }

pam_modules() {
	for dir in "/usr/lib/$(uname -m)-linux-gnu" /usr/lib/*-linux-gnu* /usr/lib64 /usr/lib; do
		[ ! -e "$dir/security/pam_deny.so" ] || { realpath "$dir/security" && return; }
	done
	die "Cannot find the PAM modules' folder: name it in PAM_MODULES."
}

# Each file arrives by a rename, so a login in the meantime sees the old one or the new.
put() {
	new=$root$3.keyprint-new
	mkdir -p "$(dirname "$new")"
	case $1 in
	program) install -m755 "$2" "$new"; shrink "$new" ;;
	library) install -m644 "$2" "$new"; shrink "$new" ;;
	data) install -m644 "$2" "$new" ;;
	tree) copy "$2" "$new" ;;
	link) ln -sfn "$(realpath -ms --relative-to="$(dirname "$3")" "$2")" "$new" ;;
	config)
		[ -e "$root$3" ] || copy "$2" "$root$3"
		return
		;;
	*) die "packaging/files has the unknown kind $1." ;;
	esac
	mv -fT "$new" "$root$3"
	echo "$3" >>"$receipt.new"
}

# Prints a kind, a source and a destination for each file.
listed() {
	sed -e '/^#/d' -e '/^$/d' -e "s|@PAM@|$pam|g" packaging/files | while read -r kind from to; do
		case $kind:$to in
		tree:*) find "$from" -type f -printf "tree %p $to/%P\n" 2>/dev/null || echo "tree $from $to" ;;
		*/) for file in $from; do echo "$kind $file $to${file##*/}"; done ;;
		*) echo "$kind $from $to" ;;
		esac
	done
}

# Deletes the files named on standard input, and keyprint's own folders once they are empty.
delete() {
	while read -r file; do
		rm -f "$root$file"
		while file=${file%/*} && case $file in *keyprint*) ;; *) false ;; esac do
			rmdir "$root$file" 2>/dev/null || break
		done
	done
}

if [ -z "$root" ]; then
	[ "$(id -u)" = 0 ] || die "Run this as root, or set DESTDIR."
	[ -e "$receipt" ] || [ ! -e /usr/libexec/keyprint/keyprintd ] || [ -e "$receipt.new" ] ||
		die "keyprint is installed from a package: use the package manager."
fi

case $1 in
install)
	pam=${PAM_MODULES:-$(pam_modules)}
	files=$(listed)
	echo "$files" | while read -r kind from _; do
		[ "$kind" = link ] || [ -e "$from" ] || die "$from is missing: run make dist first."
	done
	mkdir -p "${receipt%/*}"
	: >"$receipt.new"
	echo "$files" | while read -r kind from to; do put "$kind" "$from" "$to"; done
	[ ! -e "$receipt" ] || grep -vxFf "$receipt.new" "$receipt" | delete
	mv "$receipt.new" "$receipt"
	hook postinst configure
	;;
uninstall | purge)
	if [ -e "$receipt" ]; then
		hook prerm remove
		{ cat "$receipt" && echo "${receipt#"$root"}"; } | delete
		hook postrm remove
	fi
	if [ "$1" = purge ]; then
		hook postrm purge
		pam=
		listed | sed -n 's/^config [^ ]* //p' | delete
	fi
	;;
*) die "Usage: install.sh install|uninstall|purge" ;;
esac
