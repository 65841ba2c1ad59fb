#!/bin/sh
# Usage: guest-luks.sh DEB MODELS OUT
# Builds OUT/disk.img: the guest of guest.sh with the package installed, an
# encrypted root and an initramfs from each builder, which is far too slow to do in an emulated
# guest. Each initramfs is also left in OUT, beside one that was built with no disk listed.
set -eu
[ "$(id -u)" = 0 ] || exec sudo "$0" "$@"
deb=$(realpath "$1") models=$(realpath "$2") out=$(realpath "$3")
cd "$(dirname "$(realpath "$0")")/.."
PATH=$PATH:/usr/sbin:/sbin

# vmtest/disk_laptop_test.go knows these two.
UUID=6b657970-7269-4e74-8000-000000000001
PASSPHRASE='open sesame'
# In MiB. The root starts where guest.sh puts it, and is shrunk because all of it is encrypted.
ROOT_START=513
ROOT_SIZE=1400

work=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$work"' EXIT
root=$work/root
mkdir -p "$out" "$root"
dd if=build/vm/disk.img of="$work/plain.img" bs=1M skip=$ROOT_START conv=sparse status=none

cat >"$work/customise" <<'END'
set -eu
kernel=$(ls /lib/modules)
dpkg -i /tmp/keyprint.deb >/dev/null
keyprint models fetch --from /tmp/models >/dev/null
mkdir -p /etc/keyprint
printf '[sensors]\nallow_virtual = true\n' >/etc/keyprint/config.toml
echo "root UUID=$UUID none luks" >/etc/crypttab
sed -i 's|^PARTLABEL=root|/dev/mapper/root|' /etc/fstab
printf '%s\n' dm_crypt xts aesni_intel >>/etc/initramfs-tools/modules

build() {
	mkinitramfs -o "/tmp/out/initramfs-tools$1" "$kernel" 2>/tmp/log &
	# shellcheck disable=SC2086 # several options
	dracut -q --no-hostonly --no-early-microcode --nostrip --nofscks --compress 'zstd -9' --omit 'i18n lvm mdraid qemu' \
		--drivers 'virtio_pci virtio_blk crc32c_generic aesni_intel' --filesystems ext4 ${2:-} "/tmp/out/dracut$1" "$kernel"
	wait $! || { cat /tmp/log; exit 1; }
}
build .unlisted

mkdir -p /etc/initramfs-tools/scripts/init-premount
cp /tmp/initramfs/feed /etc/initramfs-tools/scripts/init-premount/
echo v4l2loopback >>/etc/initramfs-tools/modules
units=/tmp/feed/etc/systemd/system
install -D /tmp/initramfs/feed /tmp/feed/usr/bin/feed
install -Dm644 /tmp/initramfs/feed.service $units/feed.service
mkdir $units/sysinit.target.wants
ln -s ../feed.service $units/sysinit.target.wants/
echo "$UUID" >/etc/keyprint/disks
build '' '--add-drivers v4l2loopback --install sleep --include /tmp/feed /'
END

# The mounts end with the namespace.
# shellcheck disable=SC2016 # the inner shell expands them
UUID=$UUID unshare --mount sh -euc '
	work=$1 root=$2
	mount -o loop "$work/plain.img" "$root"
	mount -t proc proc "$root/proc"
	mount -t tmpfs tmpfs "$root/tmp"
	mount -t tmpfs tmpfs "$root/run"
	mkdir "$root/tmp/out"
	cp "$3" "$root/tmp/keyprint.deb"
	cp -RL "$4" "$root/tmp/models"
	cp -R vmtest/initramfs "$work/customise" "$root/tmp"
	chroot "$root" sh /tmp/customise
	install -m644 "$root"/tmp/out/* "$5"
	umount -R "$root"' sh "$work" "$root" "$deb" "$models" "$out"

resize2fs -f "$work/plain.img" ${ROOT_SIZE}M >/dev/null 2>&1
truncate -s $((ROOT_SIZE + 32))M "$work/plain.img"
printf %s "$PASSPHRASE" | cryptsetup reencrypt -q --encrypt --type luks2 --uuid $UUID --reduce-device-size 32M \
	--sector-size 4096 --key-size 256 --pbkdf pbkdf2 --pbkdf-force-iterations 1000 --key-file - "$work/plain.img"

disk=$out/disk.img
dd if=build/vm/disk.img of="$disk" bs=1M count=$ROOT_START conv=sparse status=none
dd if="$work/plain.img" of="$disk" bs=1M seek=$ROOT_START status=none
# The second copy of the partition table is at the end.
end=$(($(stat -c %s build/vm/disk.img) / 1048576 - 1))
dd if=build/vm/disk.img of="$disk" bs=1M skip=$end seek=$end status=none

# The boot menu waits, and a test picks an entry by its number.
esp=$work/esp
mkdir -p "$esp/loader/entries" "$esp/guest"
echo 'timeout menu-force' >"$esp/loader/loader.conf"
cp "$out/initramfs-tools" "$out/initramfs-tools.unlisted" "$out/dracut" "$esp/guest"
# The kernel skips zeros after an archive, so only the measurement differs.
{ cat "$out/initramfs-tools"; head -c 512 /dev/zero; } >"$esp/guest/changed"
entry() {
	printf 'title entry %s\nsort-key %s\nlinux /guest/linux\ninitrd /guest/%s\noptions %s\n' \
		"$1" "$1" "$2" "root=/dev/mapper/root rw console=ttyS0 quiet $3" >"$esp/loader/entries/$1.conf"
}
debian=cryptopts=target=root,source=UUID=$UUID,luks
entry 1 initramfs-tools $debian
entry 2 dracut "rd.luks.name=$UUID=root"
entry 3 changed $debian
entry 4 initramfs-tools "$debian changed"
entry 5 initramfs-tools "$debian break=premount"
entry 6 dracut "rd.luks.name=$UUID=root rd.break=pre-udev"
entry 7 initramfs-tools.unlisted $debian
mdel -i "$disk@@1M" ::loader/entries/guest.conf
mcopy -i "$disk@@1M" -s -o "$esp"/* ::
chmod 644 "$disk"
