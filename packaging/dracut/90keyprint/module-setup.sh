#!/bin/bash
# Adds the early-boot agent, once `keyprint luks add` has listed a disk.
# shellcheck disable=SC2154 # dracut sets the variables

check() {
	[[ -s $dracutsysrootdir/etc/keyprint/disks && -x $dracutsysrootdir/usr/libexec/keyprint/keyprint-boot ]]
}

depends() {
	echo systemd dracut-systemd crypt
}

installkernel() {
	# The camera may be unplugged while the initramfs is built.
	hostonly='' instmods '=drivers/char/tpm' uvcvideo xhci-pci xhci-plat-hcd ehci-pci
}

install() {
	local unit
	inst_multiple /usr/libexec/keyprint/keyprint-boot /etc/keyprint/disks systemd-ask-password
	inst_multiple -o '/var/lib/keyprint-models/*.onnx'
	inst_library /usr/libexec/keyprint/libonnxruntime.so
	# dracut looks for the libraries of executable files only.
	inst_libdir_file 'libstdc++.so.6' 'libgcc_s.so.1' 'libm.so.6' 'libdl.so.2' 'librt.so.1' 'libpthread.so.0'
	if compgen -G "$dracutsysrootdir/var/lib/keyprint/reader-disks/*" >/dev/null; then
		inst_multiple -o /usr/libexec/keyprint/keyprint-reader
		# One driver opens NSS, which loads these by itself.
		inst_libdir_file libsoftokn3.so libfreeblpriv3.so 'libsqlite3.so.0'
	fi

	inst_simple "$moddir/keyprint-boot.service" "$systemdsystemunitdir/keyprint-boot.service"
	$SYSTEMCTL -q --root "$initdir" add-wants sysinit.target keyprint-boot.service

	inst_hook pre-mount 00 "$moddir/keyprint-close.sh"
	for unit in emergency rescue dracut-emergency systemd-hibernate-resume systemd-hibernate-resume@; do
		inst_simple "$moddir/close-first.conf" "$systemdsystemunitdir/$unit.service.d/keyprint.conf"
	done
}
