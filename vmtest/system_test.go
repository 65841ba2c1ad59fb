//go:build vm

package vmtest

import (
	"regexp"
	"strconv"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/vmtest/guest"
)

// pamFiles prints a hash of each file that pam-auth-update writes.
const pamFiles = "sha256sum /etc/pam.d/common-*"

// TestSystem takes one machine from installing the package to purging it.
func TestSystem(t *testing.T) {
	testenv.Shared(t, "models")
	g := guest.Boot(t)
	t.Log("KVM:", guest.KVM())
	step := func(name string, f func(desk)) bool {
		return t.Run(name, func(t *testing.T) { f(desk{t, g}) })
	}
	if !step("install", desk.install) || !step("setup", desk.setup) {
		return
	}
	step("exposure", desk.exposure)
	step("login and sudo", desk.loginAndSudo)
	step("pkexec", desk.pkexec)
	step("impostor", desk.impostor)
	step("locker", desk.locker)
	step("ssh", desk.ssh)
	step("nologin", desk.nologin)
	step("expired", desk.expired)
	step("faillock", desk.faillock)
	step("undo", desk.undo)
	step("edited stack", desk.editedStack)
	step("daemon killed", desk.daemonKilled)
	step("daemon hung", desk.daemonHung)
	step("upgrade", desk.upgrade)
	step("prepare keyring", desk.prepareKeyring)
	step("keyring", desk.keyring)
	step("TPM cleared", desk.tpmCleared)
	step("purge", desk.purge)
	step("clone", desk.fromClone)
}

func (d desk) install() {
	d.furnish()
	before := d.root(pamFiles + " | tee /root/pam-before")
	installPackage(d.t, d.g)
	testenv.Equal(d.t, "the PAM files after installing", d.root(pamFiles), before)
	testenv.Equal(d.t, "the daemon", d.root("systemctl is-active keyprintd || true"), "inactive\n")
	d.allowVirtualCamera()
}

func (d desk) allowVirtualCamera() {
	d.root("sed -i 's/^allow_virtual = false/allow_virtual = true/' /etc/keyprint/config.toml")
}

// setup runs as a plain user, so polkit gives it root.
func (d desk) setup() {
	d.logInByPassword()
	d.show(sceneEnrol)
	d.start("keyprint setup --from /srv/models")
	d.answer("AUTHENTICATING FOR org.keyprint.setup.*Password:", password)
	d.answer("Your password:", password)
	d.sees(`Match\. Use keyprint.*\[y/N\]`)
	d.root("sha256sum --quiet -c /root/pam-before")
	d.enter("y")
	d.answer("AUTHENTICATING FOR org.keyprint.setup.*Password:", password)
	d.ends("0", "keyprint is enabled")
	d.t.Log(d.root("grep keyprint /etc/pam.d/common-*"))
	allowForEmulation(d.g, "/etc/pam.d/common-auth")
	d.start("keyprint doctor")
	d.ends("0", "common-auth: uses keyprint")
}

func (d desk) exposure() {
	report := d.root("systemd-analyze security keyprintd.service")
	found := regexp.MustCompile(`exposure level for keyprintd.service: ([\d.]+)`).FindStringSubmatch(report)
	if found == nil {
		d.t.Fatal(report)
	}
	d.t.Log(found[0])
	if score, err := strconv.ParseFloat(found[1], 64); err != nil || score > 2 {
		d.t.Fatal(report)
	}
}

// setUpAgain runs setup under sudo, which wants the password.
func (d desk) setUpAgain(flags string) {
	d.t.Helper()
	d.logInByPassword()
	d.start("sudo keyprint setup --yes" + flags)
	d.answer("password for owner:", password)
}

func (d desk) undo() {
	d.root("keyprint setup --undo; sha256sum --quiet -c /root/pam-before")
	d.show(sceneOwner)
	d.setUpAgain("")
	d.ends("0", "enrolled already", "keyprint is enabled")
	allowForEmulation(d.g, "/etc/pam.d/common-auth")
}

func (d desk) editedStack() {
	d.root("keyprint setup --undo; cp /etc/pam.d/common-auth /root/")
	d.finally("cp /root/common-auth /etc/pam.d/; keyprint setup --step=enable; " + emulationEdit("/etc/pam.d/common-auth"))
	d.show(sceneOwner)
	for edit, want := range map[string]string{
		`/^auth.*pam_unix/i auth optional pam_echo.so hello`:              "has the lines to add",
		`1i auth [success=2 default=ignore] pam_succeed_if.so uid = 4242`: "would land elsewhere",
	} {
		before := d.root("sed " + guest.Quote(edit) + " /root/common-auth >/etc/pam.d/common-auth; " + pamFiles)
		d.setUpAgain("")
		d.ends("2", "edited by hand", want)
		testenv.Equal(d.t, "the PAM files", d.root(pamFiles), before)
	}
}

func (d desk) daemonKilled() {
	d.show(sceneImpostor)
	d.greet()
	d.sees("login: look|login: show|Password:")
	d.root("until systemctl -q is-active keyprintd; do sleep 1; done; systemctl mask --runtime keyprintd; systemctl kill -s KILL keyprintd")
	d.finally("systemctl unmask --runtime keyprintd; systemctl reset-failed")
	d.answer("Password:", password)
	d.arrived()
	d.passwordWorks()
}

func (d desk) daemonHung() {
	d.awaitCamera()
	d.root("systemctl start keyprintd; systemctl kill -s STOP keyprintd")
	d.finally("systemctl kill -s CONT keyprintd")
	d.passwordWorks()
}

func (d desk) upgrade() {
	const pid = "systemctl show -P MainPID keyprintd"
	enrolments, old := d.root("keyprint list --user owner"), d.root(pid)
	contains(d.t, enrolments, "face.")
	d.root("dpkg --unpack " + packagePath)
	d.passwordWorks()
	d.root("dpkg --configure keyprint")
	allowForEmulation(d.g, "/usr/libexec/keyprint/pam.d/other")
	if d.root(pid) == old {
		d.t.Fatal("the old daemon still runs")
	}
	testenv.Equal(d.t, "the enrolments", d.root("keyprint list --user owner"), enrolments)
	d.faceWorks()
}

// askTPM sends a command, given in hex, and returns the reply in hex.
func (d desk) askTPM(command string) string {
	escaped := regexp.MustCompile(`\s*(\w\w)`).ReplaceAllString(command, `\x$1`)
	return d.root(`exec 3<>/dev/tpmrm0; /usr/bin/printf '` + escaped + `' | dd bs=4096 status=none >&3
		dd bs=4096 count=1 status=none <&3 | od -An -tx1 -v | tr -d ' \n'`)
}

// nvIndexes counts them with TPM2_GetCapability.
func (d desk) nvIndexes() int {
	const header = len("8001" + "00000013" + "00000000" + "00" + "00000001")
	reply := d.askTPM("8001 00000016 0000017a 00000001 01000000 00000040")
	n, err := strconv.ParseUint(reply[header:header+8], 16, 16)
	testenv.Must(d.t, err)
	return int(n)
}

func (d desk) tpmCleared() {
	// TPM2_Clear, with the lockout's empty password.
	d.askTPM("8002 0000001b 00000126 4000000a 00000009 40000009 0000 00 0000")
	testenv.Equal(d.t, "NV indexes", d.nvIndexes(), 0)
	d.passwordWorks()
	d.show(sceneEnrol)
	d.start("keyprint verify")
	d.ends("2")
	d.start("echo " + password + " | keyprint enroll face")
	d.ends("0")
	d.faceWorks()
}

func (d desk) nothingIsLeft() {
	d.t.Helper()
	testenv.Equal(d.t, "NV indexes", d.nvIndexes(), 0)
	d.root("sha256sum --quiet -c /root/pam-before")
	testenv.Equal(d.t, "files left", d.root("find /etc /usr /var/lib -ipath '*keyprint*' ! -path /var/lib/keyprint"), "")
	d.passwordWorks()
}

func (d desk) purge() {
	if d.nvIndexes() == 0 {
		d.t.Fatal("the TPM holds nothing to purge")
	}
	// This line would fail every login once the module had gone.
	d.root("echo 'auth required pam_keyprint.so' >/etc/pam.d/strict")
	contains(d.t, d.root("! dpkg --remove keyprint; rm /etc/pam.d/strict; ls /usr/bin/keyprint"), "stays installed")
	// This one skips keyprint's line for SSH, and would skip the password's instead.
	d.root("sed -i '1i auth [success=1 default=ignore] pam_succeed_if.so service = sshd' /etc/pam.d/common-auth")
	contains(d.t, d.root("! dpkg --remove keyprint; sed -i 1d /etc/pam.d/common-auth; ls /usr/bin/keyprint"), "would land elsewhere")

	d.root("dpkg --remove keyprint; sha256sum --quiet -c /root/pam-before")
	contains(d.t, d.root("find /var/lib/keyprint"), ".kpr")
	d.t.Log(d.root("dpkg --purge keyprint"))
	d.nothingIsLeft()
}

// fromClone installs with no package, deletes the clone, and goes from there to sudo.
func (d desk) fromClone() {
	clone := builtClone(d.t)
	d.g.Copy(clone, "/root/clone")
	d.root("/root/clone/scripts/install.sh install; rm -r /root/clone; sha256sum --quiet -c /root/pam-before")
	allowForEmulation(d.g, "/usr/libexec/keyprint/pam.d/other")
	d.allowVirtualCamera()
	d.show(sceneEnrol)
	d.setUpAgain(" --from /srv/models")
	d.answer("Password of owner:", password)
	d.ends("0", "keyprint is enabled")
	allowForEmulation(d.g, "/etc/pam.d/common-auth")
	d.faceWorks()

	d.g.Copy(clone, "/root/clone")
	d.root("/root/clone/scripts/install.sh purge")
	d.nothingIsLeft()
}
