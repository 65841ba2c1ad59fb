#!/bin/sh
# Builds build/vm/disk.img, the Debian 12 guest that the tests in vmtest/ boot.
# It is built again only when this script changes.
set -eu
script=$(realpath "$0")
cd "$(dirname "$script")/.."

SUITE=bookworm
PACKAGES="systemd systemd-sysv systemd-boot udev kmod dbus dbus-user-session libpam-systemd procps
	sudo login passwd openssh-server openssh-client polkitd pkexec
	gnome-keyring libpam-gnome-keyring libsecret-tools
	cryptsetup cryptsetup-initramfs initramfs-tools dracut-core zstd e2fsprogs fdisk
	fprintd libturbojpeg0 libstdc++6 qemu-guest-agent linux-image-amd64"
# Sizes in MiB. The ESP has room for several initramfs images.
ESP_SIZE=512
ROOT_SIZE=3072

out=build/vm
missing=
need() { command -v "$1" >/dev/null 2>&1 || [ -e "$1" ] || missing="$missing $2"; }
PATH=$PATH:/usr/sbin:/sbin
need mmdebstrap mmdebstrap
need /usr/share/keyrings/debian-archive-keyring.gpg debian-archive-keyring
need qemu-system-x86_64 qemu-system-x86
need qemu-img qemu-utils
need /usr/share/OVMF/OVMF_CODE_4M.fd ovmf
need swtpm swtpm
need sfdisk fdisk
need mke2fs e2fsprogs
need mformat mtools

version=$(sha256sum <"$script")
if [ -z "$missing" ] && [ -e $out/disk.img ] && [ "$(cat $out/version 2>/dev/null)" = "$version" ]; then
	exit 0
fi
mkdir -p $out
# The guest's files belong to root.
[ "$(id -u)" = 0 ] || exec sudo --preserve-env=http_proxy,https_proxy,no_proxy "$script"

if [ -n "$missing" ]; then
	echo "Installing:$missing" >&2
	apt-get update -qq
	# shellcheck disable=SC2086 # one word for each package
	DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends $missing >/dev/null
fi

work=$(mktemp -d -p /var/tmp)
trap 'rm -rf --one-file-system "$work"' EXIT
chmod 755 "$work"
root=$work/root

# The host's Debian mirror, or else mmdebstrap's default, with the host's way of reaching it.
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
apt-config dump | grep -iE '^Acquire::(https?::Proxy|Check-Valid-Until|Check-Date)' >"$work/apt.conf" || true

cat >"$work/customise" <<'END'
set -eu
export DEBIAN_FRONTEND=noninteractive
kernel=$(ls /lib/modules)

# Only the module is kept: the compiler would double the image.
apt-get install -qq -y linux-headers-amd64 v4l2loopback-dkms
cp "/lib/modules/$kernel/updates/dkms/v4l2loopback.ko" /tmp
apt-get purge -qq -y --autoremove linux-headers-amd64 v4l2loopback-dkms
install -Dm644 /tmp/v4l2loopback.ko "/lib/modules/$kernel/extra/v4l2loopback.ko"
depmod "$kernel"

echo guest >/etc/hostname
echo '127.0.0.1 localhost guest' >/etc/hosts
echo 'PARTLABEL=root / ext4 defaults 0 0
PARTLABEL=esp /efi vfat umask=0077 0 0' >/etc/fstab
echo 'root=PARTLABEL=root rw console=ttyS0 quiet' >/etc/kernel/cmdline
mkdir /efi
systemctl mask apt-daily.timer apt-daily-upgrade.timer e2scrub_reap.service e2scrub_all.timer fstrim.timer

# A short list of modules makes a small initramfs, and so a quick boot.
echo MODULES=list >/etc/initramfs-tools/conf.d/guest
printf '%s\n' virtio_pci virtio_blk ext4 crc32c_generic >>/etc/initramfs-tools/modules
rm /usr/sbin/update-initramfs
dpkg-divert --quiet --rename --remove /usr/sbin/update-initramfs
update-initramfs -c -k "$kernel"
END

# Packages would build the initramfs many times over: it is diverted until the end.
# shellcheck disable=SC2016 # mmdebstrap expands $1
mmdebstrap --mode=root --variant=apt --architectures=amd64 --aptopt="$work/apt.conf" \
	--keyring=/usr/share/keyrings/debian-archive-keyring.gpg --include="$(echo "$PACKAGES" | xargs)" \
	--dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' --dpkgopt='path-exclude=/usr/share/locale/*' \
	--essential-hook='chroot "$1" dpkg-divert --quiet --rename --add /usr/sbin/update-initramfs' \
	--essential-hook='ln -s /bin/true "$1/usr/sbin/update-initramfs"' \
	--customize-hook="cp $work/customise \"\$1/tmp\" && chroot \"\$1\" sh /tmp/customise" \
	$SUITE "$root" ${mirror:+"deb $mirror $SUITE main"}
# Nothing of the host's network stays in the guest.
rm -f "$root/etc/apt/apt.conf.d/99mmdebstrap" "$root/etc/resolv.conf"

esp=$work/esp
install -D "$root/usr/lib/systemd/boot/efi/systemd-bootx64.efi" "$esp/EFI/BOOT/BOOTX64.EFI"
install -D "$root"/boot/vmlinuz-* "$esp/guest/linux"
install -D "$root"/boot/initrd.img-* "$esp/guest/initrd"
mkdir -p "$esp/loader/entries"
echo 'timeout 0' >"$esp/loader/loader.conf"
cat >"$esp/loader/entries/guest.conf" <<END
linux /guest/linux
initrd /guest/initrd
options $(cat "$root/etc/kernel/cmdline")
END

# The file systems are made in place, which needs no loop device.
disk=$out/disk.new
rm -f $disk
truncate -s $((ESP_SIZE + ROOT_SIZE + 2))M $disk
sfdisk -q $disk <<END
label: gpt
start=1MiB, size=${ESP_SIZE}MiB, type=uefi, name=esp
size=${ROOT_SIZE}MiB, type=linux, name=root
END
mformat -i $disk@@1M -F -T $((ESP_SIZE * 2048)) ::
mcopy -i $disk@@1M -s "$esp"/* ::
mke2fs -q -F -t ext4 -E offset=$(((ESP_SIZE + 1) << 20)),nodiscard -d "$root" $disk ${ROOT_SIZE}M
mv $disk $out/disk.img
echo "$version" >$out/version
