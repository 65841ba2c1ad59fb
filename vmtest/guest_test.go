//go:build vm

package vmtest

import (
	"strings"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/vmtest/guest"
)

const password = "correct horse"

func addUser(g *guest.Guest, name string) {
	g.Run("useradd -m " + name + "; echo " + guest.Quote(name+":"+password) + " | chpasswd")
}

func contains(t *testing.T, output string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(output, phrase) {
			t.Fatalf("%q is not in:\n%s", phrase, output)
		}
	}
}

// TestGuest checks what the other tests take for granted.
func TestGuest(t *testing.T) {
	g := guest.Boot(t)
	t.Log("KVM:", guest.KVM())
	testenv.Equal(t, "network devices", g.Run("ls /sys/class/net"), "lo\n")
	output, status := g.Try("echo out; echo err >&2; exit 7")
	testenv.Equal(t, "output", output, "out\nerr\n")
	testenv.Equal(t, "status", status, 7)

	const measurements = "cat /sys/class/tpm/tpm0/pcr-sha256/7 /sys/class/tpm/tpm0/pcr-sha256/9"
	measured := g.Run(measurements)
	if strings.Contains(measured, strings.Repeat("0", 64)) {
		t.Fatalf("the boot was not measured:\n%s", measured)
	}
	addUser(g, "owner")
	g.Reboot()
	testenv.Equal(t, "PCRs 7 and 9 of the next boot", g.Run(measurements), measured)

	g.Console.Expect("login: ")
	g.Console.Type("owner")
	g.Console.Expect("Password: ")
	g.Console.Type(password)
	g.Console.Expect(`\$ $`)
	g.Console.Type("id")
	g.Console.Expect(`uid=1000\(owner\)`)

	output, _ = g.TryAtSeat("owner", "loginctl show-session $XDG_SESSION_ID")
	contains(t, output, "Seat=seat0", "Active=yes", "Remote=no", "Name=owner")
}
