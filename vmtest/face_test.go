//go:build vm

package vmtest

import (
	"regexp"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/vmtest/guest"
)

// show has /dev/video0 play the files that a shell pattern names, as MJPEG.
func show(g *guest.Guest, files string) {
	g.Run(`! systemctl -q is-active feeder || systemctl stop feeder
		systemd-run --quiet --collect --unit=feeder --service-type=notify /root/feeder -format MJPG ` + files)
}

func TestFaceLogin(t *testing.T) {
	models := testenv.Shared(t, "models")
	live, printed := testenv.Shared(t, "data", "face-nuaa-live", "0001"), testenv.Shared(t, "data", "face-nuaa-print", "0001")
	g := guest.Boot(t)
	installPackage(t, g)
	g.Build("/root/feeder", "build", "./vmtest/feeder")
	g.Copy(models, "/root/models")
	g.Copy(live, "/root/live")
	g.Copy(printed, "/root/print")
	g.Run("keyprint models fetch --from /root/models; modprobe v4l2loopback")
	addUser(g, "owner")
	asOwner := func(script string, want int) string {
		t.Helper()
		output, status := g.TryAtSeat("owner", script)
		t.Logf("%s\n%s", script, output)
		if status != want {
			t.Fatalf("got the exit status %d, want %d\n%s", status, want, g.Run("journalctl -u keyprintd -u feeder"))
		}
		return output
	}

	enrol := "echo " + guest.Quote(password) + " | keyprint enroll face"
	show(g, "/root/live/0[1-7].jpg")
	contains(t, asOwner(enrol, 2), "allow_virtual = true")
	g.Run("sed -i 's/^allow_virtual = false/allow_virtual = true/' /etc/keyprint/config.toml")
	contains(t, asOwner(enrol, 0), "Enrolled face")
	contains(t, g.Run("ls /var/lib/keyprint"), "tpm")

	// These frames were not enrolled. The camera opens as the attempt starts, so
	// the time is an upper bound on that from opening it to the verdict.
	show(g, "/root/live/1*.jpg")
	timed := `start=$(date +%s%N); keyprint verify; echo "took $((($(date +%s%N) - start) / 1000000)) ms"`
	t.Log("KVM:", guest.KVM())
	g.Run("systemctl stop keyprintd")
	if !guest.KVM() {
		// An emulated daemon can take longer to start than dbus.LoginPatience.
		g.Run("systemctl start keyprintd")
	}
	for _, state := range []string{"cold", "warm"} {
		t.Log("with the daemon", state)
		asOwner(timed, 0)
	}

	show(g, "/root/print/*.jpg")
	asOwner("keyprint verify", 1)

	testenv.Equal(t, "nodes that the daemon holds",
		g.Run("find /proc/$(systemctl show -P MainPID keyprintd)/fd -lname '/dev/video*'"), "")
	journal := g.Run("journalctl --sync; journalctl -u keyprintd -o cat USER=owner")
	if !regexp.MustCompile(`(?ms)^enrolled$.*^match$.*^match$.*^no match$`).MatchString(journal) {
		t.Fatalf("the journal lacks a verdict:\n%s", journal)
	}
}
