# The packages' description. scripts/package.sh sets the variables and appends the contents.
name: keyprint
version: ${VERSION}
version_schema: none
arch: ${ARCH}
section: admin
priority: optional
license: MIT
maintainer: Keyprint maintainers <maintainers@users.noreply.keyprint.example>
description: |
  biometric login with protected templates
  keyprint opens the login, the lock screen, sudo, the keyring and encrypted
  disks with a face, a palm, a finger, a vein or an iris. It stores no image,
  and nothing that can be read without the machine's TPM.

  Installing it enables nothing: run "keyprint setup".
scripts:
  postinstall: packaging/hooks/postinst
  preremove: packaging/hooks/prerm
  postremove: packaging/hooks/postrm
archlinux:
  scripts:
    postupgrade: packaging/hooks/postinst
overrides:
  deb:
    depends:
      - libc6 (>= ${GLIBC})
      - libfprint-2-2
      - libglib2.0-0
      - libgcc-s1
      - libstdc++6
      - libturbojpeg0
      - libpam0g (>= 1.4)
      - libpam-modules
      - libpam-runtime (>= 1.5.2-6)
      - default-dbus-system-bus | dbus-system-bus
      - default-logind | logind
    recommends: [ca-certificates, "cryptsetup (>= 2:2.6)", dbus-daemon, pkexec | sudo, polkitd, swtpm]
  # Untested.
  rpm:
    depends: [glibc, libfprint, libgcc, libstdc++, turbojpeg, pam, dbus, systemd, systemd-pam]
    recommends: [ca-certificates, cryptsetup, dbus-daemon, polkit, swtpm]
  # Untested.
  archlinux:
    depends: [glibc, gcc-libs, libfprint, libjpeg-turbo, pam, dbus, systemd]
