//go:build vm

package vmtest

import (
	"testing"

	"keyprint/internal/testenv"
	"keyprint/vmtest/guest"
)

const readerSocket = "/run/keyprint-reader/socket"

// Shell patterns for what can touch the reader.
const (
	indexEnrol = "102/0[1-6].jpg"
	indexLater = "102/0[78].jpg"
	thumb      = "103/*.jpg"
)

// TestFingers runs libfprint under the unit's restrictions, and stands in for an installed fprintd under the real polkit.
func TestFingers(t *testing.T) {
	testenv.Shared(t, "data", "finger-fvc2002-db1b")
	g := guest.Boot(t)
	for _, step := range []struct {
		name string
		run  func(desk)
	}{
		{"install", desk.install},
		{"reader", desk.plugInReader},
		{"setup", desk.setUpFinger},
		{"login and sudo", desk.fingerLoginAndSudo},
		{"replace fprintd", desk.replaceFprintd},
		{"restore fprintd", desk.restoreFprintd},
	} {
		if !t.Run(step.name, func(t *testing.T) { step.run(desk{t, g}) }) {
			return
		}
	}
}

func (d desk) plugInReader() {
	d.g.Build("/root/toucher", "build", "./vmtest/toucher")
	d.g.Copy(testenv.Shared(d.t, "data", "finger-fvc2002-db1b"), "/root/fingers")
	d.root(`mkdir /etc/systemd/system/keyprintd.service.d
		printf '[Service]\nRuntimeDirectory=keyprint-reader\nEnvironment=FP_VIRTUAL_IMAGE=` + readerSocket + `\n' >/etc/systemd/system/keyprintd.service.d/reader.conf
		systemctl daemon-reload`)
}

func (d desk) touch(files string) {
	d.root(`! systemctl -q is-active toucher || systemctl stop toucher
		systemd-run --quiet --collect --unit=toucher /root/toucher ` + readerSocket + ` /root/fingers/` + files)
}

func (d desk) setUpFinger() {
	d.touch(indexEnrol)
	d.setUpAgain(" finger")
	d.answer("Password of owner:", password)
	d.ends("0", "keyprint is enabled")
	contains(d.t, d.root("keyprint list --user owner"), "bound")
	allowForEmulation(d.g, "/etc/pam.d/common-auth")
}

func (d desk) fingerLoginAndSudo() {
	d.touch(indexLater)
	d.greet()
	d.arrived()
	d.start("sudo id")
	d.ends("0", "uid=0(root)")

	d.touch(thumb)
	d.start("sudo id")
	d.sees("not recognised")
	d.root("/root/typist " + guest.Quote(password))
	d.ends("0", "uid=0(root)", "Password:")
}

func (d desk) replaceFprintd() {
	d.start("fprintd-list owner")
	d.ends("1", "No devices available") // fprintd itself was told of no reader
	d.root("keyprint setup --replace-fprintd")
	d.start("fprintd-list owner")
	d.ends("0", "right-index-finger")
	d.start("fprintd-verify")
	d.ends("1", "verify-no-match")
	d.touch(indexLater)
	d.start("fprintd-verify")
	d.ends("0", "verify-match")

	// The enrolled finger keeps touching while polkit asks, and must not answer for the password.
	d.start(withAgent("exec fprintd-enroll -f left-thumb"))
	d.sees("AUTHENTICATING FOR org.keyprint.change-fingers.*Password:")
	d.touch(thumb)
	d.enter(password)
	d.ends("0", "enroll-completed")
	d.start("fprintd-verify -f left-thumb")
	d.ends("0", "verify-match")

	d.start(withAgent("exec fprintd-delete owner -f left-thumb"))
	d.answer("Password:", "not the password")
	d.ends("1")
	contains(d.t, d.root("keyprint list --user owner"), "finger.left-thumb")
}

func (d desk) restoreFprintd() {
	d.root("keyprint setup --restore-fprintd")
	d.start("fprintd-list owner")
	d.ends("1", "No devices available")
	d.start("sudo id")
	d.ends("0", "uid=0(root)")
}
