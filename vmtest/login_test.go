//go:build vm

package vmtest

import (
	"strings"

	"keyprint/internal/testenv"
	"keyprint/vmtest/guest"
)

// Each of these is a step of TestSystem, which runs after setup.

func (d desk) loginAndSudo() {
	d.show(sceneOwner)
	d.greet()
	d.arrived()
	d.start("sudo id")
	if screen := d.sees("no hand is in view|uid=0"); strings.Contains(screen, "uid=0") {
		d.t.Fatal("a face with no hand raised became root")
	}
	d.root("/root/typist " + guest.Quote(password))
	d.ends("0", "uid=0(root)")

	d.show(sceneRaised)
	d.start("sudo id")
	d.ends("0", "uid=0(root)")
}

func (d desk) pkexec() {
	d.show(sceneRaised)
	d.greet()
	d.arrived()
	d.start(withAgent("pkexec id")) // the agent inside pkexec 122 fails even a right password
	d.ends("0", "uid=0(root)")
}

func (d desk) impostor() {
	d.show(sceneImpostor)
	d.greet()
	d.answer("not recognised.*Password:", password)
	d.arrived()
	d.start("sudo id")
	d.answer("(?i)not recognised.*password", password)
	d.ends("0", "uid=0(root)")
	// The password has reached the daemon.
	contains(d.t, d.root("keyprint doctor --user owner || true"), "failures: 0 since")
}

// locker runs as the user, on the stack that Debian's swaylock ships.
func (d desk) locker() {
	d.root("echo 'auth include login' >/etc/pam.d/swaylock")
	d.show(sceneOwner)
	d.greet()
	d.arrived()
	const emptyReply = "printf '\\n\\n' | locker /etc/pam.d swaylock owner"
	d.start(emptyReply)
	d.ends("0")
	d.show(sceneImpostor)
	d.start(emptyReply)
	d.ends("7", "not recognised") // PAM_AUTH_ERR
	d.start("echo " + password + " | locker /etc/pam.d swaylock owner")
	d.ends("0")
}

// ssh has the owner at the seat, with a hand up, while the same account is used from afar.
func (d desk) ssh() {
	d.root(`[ -e /root/key ] || ssh-keygen -q -t ed25519 -N '' -f /root/key
		install -D -o owner /root/key.pub /home/owner/.ssh/authorized_keys`)
	d.show(sceneRaised)
	d.greet()
	d.arrived()
	const ssh = "/root/opens /dev/video0 ssh -i /root/key -o StrictHostKeyChecking=no owner@localhost "
	// An empty reply would start the sensor.
	contains(d.t, d.root(ssh+guest.Quote("echo | sudo -S id; echo status $?")), "status 1", "was left alone")
	contains(d.t, d.root(ssh+guest.Quote("echo "+password+" | sudo -S id")), "uid=0(root)", "was left alone")

	// At the seat the same command does start it.
	local := "/root/typist 'echo | sudo -S id'; until grep -q uid=0 /dev/vcs1; do sleep 1; done"
	contains(d.t, d.root("/root/opens /dev/video0 timeout 120 sh -c "+guest.Quote(local)), "was opened")
}

func (d desk) refusedLogin(phrase string) {
	d.t.Helper()
	d.show(sceneOwner)
	d.greet()
	d.sees(phrase)
	testenv.Equal(d.t, "the owner's shells", d.root("pgrep -c -u owner -t tty1 || true"), "0\n")
}

func (d desk) nologin() {
	d.root("echo closed for repairs >/run/nologin")
	d.finally("rm /run/nologin")
	// Without this, getty would clear the screen at once.
	d.keepScreen()
	d.refusedLogin("closed for repairs.*login:$")
}

func (d desk) expired() {
	d.root("chage -E 1 owner")
	d.finally("chage -E -1 owner")
	d.keepScreen()
	d.refusedLogin("account has expired.*login:$")
}

// keepScreen leaves login's last words on the screen when it exits.
func (d desk) keepScreen() {
	const dir = "/run/systemd/system/getty@tty1.service.d"
	d.root("mkdir -p " + dir + `; printf '[Service]\nTTYVTDisallocate=no\n' >` + dir + "/keep.conf; systemctl daemon-reload")
}

// faillock is added as on Debian it usually is, by two profiles around the password's.
func (d desk) faillock() {
	const update = "DEBIAN_FRONTEND=noninteractive pam-auth-update "
	d.root(`profile() { printf 'Name: %s\nDefault: no\nPriority: %s\nAuth-Type: Primary\nAuth:\n\t%s\n' "$@" >/usr/share/pam-configs/$1; }
		profile preauth 1024 'requisite pam_faillock.so preauth deny=1'
		profile authfail 0 '[default=die] pam_faillock.so authfail deny=1'
		` + update + "--enable preauth authfail")
	d.finally(update + "--disable preauth authfail; rm /usr/share/pam-configs/preauth /usr/share/pam-configs/authfail")
	d.root("! echo wrong | locker /etc/pam.d other owner")
	d.refusedLogin("account is locked.*Login incorrect")
	d.root("faillock --user owner --reset")
	d.greet()
	d.arrived()
}

// prepareKeyring moves the state to an encrypted volume, since the password is stored only on one.
func (d desk) prepareKeyring() {
	d.root(`systemctl stop keyprintd
		truncate -s 40M /root/volume; printf key >/root/volume.key
		cryptsetup -q luksFormat --pbkdf pbkdf2 --pbkdf-force-iterations 1000 /root/volume /root/volume.key
		cryptsetup open --key-file /root/volume.key /root/volume state
		mkfs.ext4 -q /dev/mapper/state
		mount /dev/mapper/state /mnt; cp -a /var/lib/keyprint/. /mnt; umount /mnt
		find /var/lib/keyprint -mindepth 1 -delete
		mount /dev/mapper/state /var/lib/keyprint
		printf 'auth optional pam_gnome_keyring.so\nsession optional pam_gnome_keyring.so auto_start\n' >>/etc/pam.d/login`)
	// This makes the login keyring, which gnome-keyring serves only from the next login on.
	d.logInByPassword()
}

func (d desk) keyring() {
	const lookup = "timeout 60 secret-tool lookup site example"
	byFace := func() {
		d.t.Helper()
		d.show(sceneOwner)
		d.greet()
		d.arrived()
	}
	d.show(sceneImpostor)
	d.logInByPassword()
	d.start("printf 's3%s' cret | secret-tool store --label=test site example")
	d.ends("0")

	byFace()
	d.start(lookup)
	if screen := d.sees(`status \d+\.`); strings.Contains(screen, "s3cret") {
		d.t.Fatal("the keyring opened with no password stored, so what follows would prove nothing")
	}
	d.start("echo " + password + " | keyprint keyring enable")
	d.ends("0")
	byFace()
	d.start(lookup)
	d.ends("0", "s3cret")

	const changed = "battery staple 42"
	d.finally("echo " + guest.Quote("owner:"+password) + " | chpasswd")
	d.start("passwd")
	d.answer("Current password:", password)
	d.answer("New password:", changed)
	d.answer("Retype new password:", changed)
	d.ends("0")
	byFace()
	d.start(lookup)
	d.ends("0", "s3cret")
}
