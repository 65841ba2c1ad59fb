//go:build vm

package vmtest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/vmtest/guest"
)

const (
	bootChanged = "initramfs or command line has changed"
	diskPIN     = "271828"
	pinPrompt   = "keyprint PIN"
)

func checkGrowth(t *testing.T, image, builder string) {
	const limit = 40e6
	size := func(name string) float64 {
		info, err := os.Stat(filepath.Join(image, name))
		testenv.Must(t, err)
		return float64(info.Size())
	}
	growth := size(builder) - size(builder+".unlisted")
	t.Logf("%s grows by %.1f MB", builder, growth/1e6)
	if growth > limit {
		t.Errorf("%s grows by more than %.0f MB", builder, limit/1e6)
	}
	files := onHost(t, "zstd", "-dc", filepath.Join(image, builder+".unlisted"))
	if !strings.Contains(files, "cryptsetup") || strings.Contains(files, "etc/keyprint/disks") {
		t.Errorf("%s lacks cryptsetup, or adds keyprint with no disk listed", builder)
	}
}

// TestDisk follows one machine, whose root opens to a face and a palm. Each boot rests on the one before.
func TestDisk(t *testing.T) {
	image := buildLaptopImage(t)
	checkGrowth(t, image, "initramfs-tools")
	checkGrowth(t, image, "dracut")

	l := newLaptop(t, image)
	l.firstBoot()
	l.enrol("palm", palmToEnrol)
	l.atSeat("keyprint luks add --no-initramfs --user owner "+rootVolume, rootPassphrase)
	first, enrolments := l.keyslot(), l.Run("keyprint list --json --user owner")
	l.face(ownFaceHand)
	contains(t, l.atSeat("keyprint luks test "+rootVolume), "releases the key itself only at boot")
	l.Shutdown()

	l.start("the owner", initramfsTools, ownFaceHand)
	l.hears("matched")
	l.arrive()
	testenv.Equal(t, "the keyslot after an ordinary boot", l.keyslot(), first)
	l.Shutdown()

	for _, entry := range []bootEntry{changedInitramfs, changedCommandLine} {
		l.start("the owner, at a changed boot", entry, ownFaceHand)
		l.hears(bootChanged)
		l.Console.Expect("Please unlock disk root")
		l.CutPower()
	}

	second := l.update(dracut, ownFaceHand)
	if second == first {
		t.Fatal("the reseal kept the keyslot")
	}
	testenv.Equal(t, "the enrolments after a reseal", l.Run("keyprint list --json --user owner"), enrolments)
	l.Shutdown()

	l.start("the owner, after the reseal", dracut, ownFaceHand)
	l.hears("matched")
	l.arrive()
	testenv.Equal(t, "our passphrase is in root's keyring", l.cachesPassphrase(), false)
	l.Shutdown()

	l.start("the passphrase, while the agent waits for a camera", dracut, noView)
	l.Console.Expect("keyprint: ")
	l.typePassphrase(dracut)
	l.arrive()
	testenv.Equal(t, "the keyslot after a boot with no attempt", l.keyslot(), second)
}

// TestDiskLockout uses a face and a PIN, since emulated attempts on a palm as well outlast the agent's window.
func TestDiskLockout(t *testing.T) {
	l := newLaptop(t, buildLaptopImage(t))
	l.firstBoot()
	l.atSeat("keyprint luks add --no-initramfs --user owner "+rootVolume, rootPassphrase, diskPIN)
	before := l.keyslot()
	l.Shutdown()
	try := func(why string, v view) {
		l.start(why, initramfsTools, v)
		l.typeAt(pinPrompt, diskPIN)
	}

	// The power may go after a third attempt has been counted.
	try("an impostor who knows the PIN", impostorView)
	l.hears("no match")
	l.hears("no match")
	l.CutPower()
	try("the impostor again", impostorView)
	if n := strings.Count(l.Console.Expect("too many failed attempts|matched|type the passphrase"), "no match"); n > 2 {
		t.Fatalf("the reboot gave fresh attempts: %d", n+1)
	}
	contains(t, l.Console.Text(), "too many failed attempts")
	l.CutPower()

	try("the owner, locked out", ownFace)
	l.hears("too many failed attempts")
	l.typePassphrase(initramfsTools)
	l.arrive()
	if l.keyslot() == before {
		t.Fatal("the lockout was not followed by a reseal")
	}
}

// TestDiskFromScratch has the guest itself build its first initramfs with keyprint in it.
func TestDiskFromScratch(t *testing.T) {
	l := newLaptop(t, buildLaptopImage(t))
	l.start("no disk is listed", beforeKeyprint, noView)
	l.typePassphrase(initramfsTools)
	l.WaitReady()
	contains(t, l.Run(readDoor), openDoor)
	l.enrolOwner()
	l.Run("rm /etc/keyprint/disks; echo COMPRESSLEVEL=1 >/etc/initramfs-tools/conf.d/quick")
	contains(t, l.atSeat("keyprint luks add --user owner "+rootVolume, rootPassphrase, diskPIN), "is waiting")
	// This initramfs knows the volume from crypttab.
	l.Run("cp /boot/initrd.img-* /efi/guest/initramfs-tools; sed -i 's/ cryptopts=.*//' /efi/loader/entries/1.conf")
	l.Shutdown()

	l.update(initramfsTools, noView)
}

// TestDiskWithPIN follows a machine whose root opens to a face alone, and so needs a PIN.
func TestDiskWithPIN(t *testing.T) {
	l := newLaptop(t, buildLaptopImage(t))
	l.firstBoot()
	l.atSeat("keyprint luks add --no-initramfs --user owner "+rootVolume, rootPassphrase, diskPIN)
	opens := func(entry bootEntry) {
		l.Shutdown()
		l.start("the PIN and the owner", entry, ownFace)
		l.typeAt(pinPrompt, diskPIN)
		l.hears("matched")
		l.arrive()
		testenv.Equal(t, "the console shows the PIN", strings.Contains(l.Console.Text(), diskPIN), false)
	}
	opens(initramfsTools)
	l.Shutdown()
	l.update(dracut, noView)
	opens(dracut)
	l.Shutdown()

	l.start("the passphrase at the PIN's prompt", dracut, noView)
	l.typeAt(pinPrompt, rootPassphrase)
	l.hears("the PIN is wrong")
	l.arrive()

	// The owner cannot reach the disk, so this reseal is the path unit's.
	before := l.keyslot()
	l.Run("modprobe v4l2loopback")
	l.face(faceToEnrol)
	if output, status := l.TryAtSeat("owner", "echo "+guest.Quote(password)+" | keyprint enroll face"); status != 0 {
		t.Fatal(output)
	}
	l.Run("while [ $(systemctl show -P ActiveState keyprint-reseal.service) = activating ]; do sleep 1; done")
	if l.keyslot() == before {
		t.Fatal("a new enrolment was not followed by a reseal")
	}
}

// TestDiskShells has each builder start a shell before the agent has run.
func TestDiskShells(t *testing.T) {
	l := newLaptop(t, buildLaptopImage(t))
	doorIsClosed := func(entry bootEntry, prompt string) {
		l.start("a shell", entry, noView)
		if entry == dracutShell {
			l.typeAt("press Control-D to continue", "")
		}
		l.Console.Expect(prompt)
		l.Console.Type(readDoor)
		testenv.Equal(t, "the door is open", strings.Contains(l.Console.Expect("[0-9A-F]{64}"), openDoor), false)
	}
	doorIsClosed(initramfsToolsShell, `\(initramfs\) `)
	l.Console.Type("cat /scripts/local-premount/ORDER")
	contains(t, l.Console.Expect("local-premount/resume"), "local-premount/keyprint")
	l.CutPower()
	doorIsClosed(dracutShell, `# $`)
}
