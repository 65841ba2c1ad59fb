//go:build vm

package vmtest

import (
	"fmt"
	"image/jpeg"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"keyprint/internal/imagefile"
	"keyprint/internal/testenv"
	"keyprint/models/hand/handtest"
	"keyprint/vmtest/guest"
)

// As scripts/guest-luks.sh makes them.
const (
	rootVolume     = "/dev/disk/by-uuid/6b657970-7269-4e74-8000-000000000001"
	rootPassphrase = "open sesame"
)

const (
	readDoor = "cat /sys/class/tpm/tpm0/pcr-sha256/15"
	openDoor = "0000000000000000000000000000000000000000000000000000000000000000"
)

// A bootEntry is a key of the boot menu.
type bootEntry string

const (
	initramfsTools      bootEntry = "1"
	dracut              bootEntry = "2"
	changedInitramfs    bootEntry = "3"
	changedCommandLine  bootEntry = "4"
	initramfsToolsShell bootEntry = "5"
	dracutShell         bootEntry = "6"
	beforeKeyprint      bootEntry = "7" // built with no disk listed
)

// A view is what the camera sees: faces, each with the hand of that place in the list, if there is one.
type view struct{ faces, hands []string }

var (
	noView       = view{}
	faceToEnrol  = view{faces: []string{"0003/01", "0003/02", "0003/03", "0003/04", "0003/05"}}
	palmToEnrol  = view{faceToEnrol.faces[:3], []string{"0000-l/0000040", "0000-l/0000041", "0000-l/0000042"}}
	ownFace      = view{faces: []string{"0003/06"}}
	ownFaceHand  = view{ownFace.faces, []string{"0000-l/0000043"}}
	impostorView = view{faces: []string{"0005/01"}}
)

// A laptop is a guest with the package, an encrypted root and a camera that runs in the initramfs.
type laptop struct {
	*guest.Guest
	t       *testing.T
	dir     string
	started time.Time
}

// buildLaptopImage returns the folder that scripts/guest-luks.sh filled.
func buildLaptopImage(t *testing.T) string {
	t.Helper()
	models, dir := testenv.Shared(t, "models"), t.TempDir()
	if out, err := makeDeb(); err != nil {
		t.Fatalf("make deb: %v\n%s", err, out)
	}
	debs, err := filepath.Glob(filepath.Join(testenv.Root(), "build", "keyprint*.deb"))
	testenv.Must(t, err)
	testenv.Equal(t, "packages in build/", len(debs), 1)
	onHost(t, filepath.Join(testenv.Root(), "scripts", "guest-luks.sh"), debs[0], models, dir)
	return dir
}

func newLaptop(t *testing.T, image string) *laptop {
	l := &laptop{Guest: guest.NewFrom(t, filepath.Join(image, "disk.img")), t: t, dir: t.TempDir()}
	onHost(t, "go", "build", "-o", filepath.Join(l.dir, "frames", "feeder"), "keyprint/vmtest/feeder")
	return l
}

func (l *laptop) draw(v view, dir string) {
	l.t.Helper()
	testenv.Must(l.t, os.RemoveAll(dir))
	for i, face := range v.faces {
		img, err := imagefile.Read(testenv.Shared(l.t, "data", "face-nuaa-live", face+".jpg"))
		testenv.Must(l.t, err)
		if v.hands != nil {
			hand, err := imagefile.Read(testenv.Shared(l.t, "data", "hand-11k", v.hands[i]+".jpg"))
			testenv.Must(l.t, err)
			img = handtest.Beside(img, hand, handtest.Place{Turn: 180})
		}
		var file strings.Builder
		testenv.Must(l.t, jpeg.Encode(&file, img, &jpeg.Options{Quality: 95}))
		testenv.Write(l.t, filepath.Join(dir, fmt.Sprint(i, ".jpg")), file.String())
	}
}

// start switches on and picks an entry, with v in front of the camera.
func (l *laptop) start(why string, entry bootEntry, v view) {
	l.t.Helper()
	l.t.Logf("booting entry %s: %s", entry, why)
	frames := filepath.Join(l.dir, "frames")
	l.draw(v, filepath.Join(frames, "boot"))
	onHost(l.t, "/sbin/mke2fs", "-qF", "-t", "ext4", "-d", frames, frames+".img", "32M")
	l.PowerOn("-drive", "if=none,id=frames,format=raw,readonly=on,file="+frames+".img", "-device", "virtio-blk-pci,drive=frames")
	l.started = time.Now()
	l.Console.Expect("entry " + string(entry))
	l.Console.Type(string(entry))
}

var bootVerdict = regexp.MustCompile(`keyprint: (matched|no match|.*(type|as) the passphrase)|keyprint-boot: .*\n`)

// hears ends the test unless the agent's next verdict holds the phrase.
func (l *laptop) hears(phrase string) {
	l.t.Helper()
	verdict := bootVerdict.FindString(l.Console.Expect(bootVerdict.String()))
	l.t.Logf("after %.0f s: %s", time.Since(l.started).Seconds(), verdict)
	contains(l.t, verdict, phrase)
}

// typeAt answers a prompt, which may have come before the agent's last words.
func (l *laptop) typeAt(prompt, text string) {
	l.t.Helper()
	if !strings.Contains(l.Console.Text(), prompt) {
		l.Console.Expect(prompt)
	}
	time.Sleep(2 * time.Second) // systemd discards what is typed while it sets the terminal up
	l.Console.Type(text)
}

func (l *laptop) typePassphrase(entry bootEntry) {
	l.t.Helper()
	prompt := "Please unlock disk root"
	if entry == dracut {
		prompt = "Please enter passphrase for disk"
	}
	l.typeAt(prompt, rootPassphrase)
}

// arrive waits for the system, and checks what every boot must leave behind.
func (l *laptop) arrive() {
	l.t.Helper()
	l.WaitReady()
	l.t.Logf("after %.0f s: running", time.Since(l.started).Seconds())
	contains(l.t, l.Run("cryptsetup status $(findmnt -no SOURCE /)"), "LUKS2")
	testenv.Equal(l.t, "processes of the agent", l.Run("pgrep -a keyprint-boot || true"), "")
	testenv.Equal(l.t, "the door is open", strings.Contains(l.Run(readDoor), openDoor), false)
	if strings.Contains(l.Console.Text(), "keyprint-boot: ") {
		l.t.Fatal("keyprint-boot reported a fault")
	}
}

// firstBoot has the passphrase typed, since there is no token yet, and enrols the owner.
func (l *laptop) firstBoot() {
	l.t.Helper()
	l.start("no token yet", initramfsTools, noView)
	l.hears("has no keyprint token")
	l.typePassphrase(initramfsTools)
	l.arrive()
	l.enrolOwner()
}

// update boots an initramfs that nothing is sealed to, and returns the keyslot after the reseal.
func (l *laptop) update(entry bootEntry, v view) string {
	l.t.Helper()
	l.start("a new initramfs", entry, v)
	l.hears(bootChanged)
	l.typePassphrase(entry)
	l.arrive()
	return l.keyslot()
}

// enrolOwner adds the user and their face.
func (l *laptop) enrolOwner() {
	l.t.Helper()
	addUser(l.Guest, "owner")
	l.Copy(filepath.Join(l.dir, "frames", "feeder"), "/root/feeder")
	l.Run("modprobe v4l2loopback")
	l.enrol("face", faceToEnrol)
}

// face puts v in front of the running system's camera.
func (l *laptop) face(v view) {
	l.t.Helper()
	dir := filepath.Join(l.dir, "view")
	l.draw(v, dir)
	l.Run("rm -rf /root/view")
	l.Copy(dir, "/root/view")
	show(l.Guest, "/root/view/*")
}

// atSeat runs a command as root, with lines on its standard input.
func (l *laptop) atSeat(command string, lines ...string) string {
	l.t.Helper()
	output, status := l.TryAtSeat("root", "echo "+guest.Quote(strings.Join(lines, "\n"))+" | "+command)
	l.t.Logf("after %.0f s: %s\n%s", time.Since(l.started).Seconds(), command, output)
	if status != 0 {
		l.t.Fatalf("exit status %d\n%s", status, l.Run("journalctl -u keyprintd -u feeder -u keyprint-reseal"))
	}
	return output
}

func (l *laptop) enrol(trait string, v view) {
	l.t.Helper()
	l.face(v)
	l.atSeat("keyprint enroll "+trait+" --user owner", password)
}

// keyslot returns the number and the salt of keyprint's keyslot, once no reseal is due.
func (l *laptop) keyslot() string {
	l.t.Helper()
	if state := l.Run("systemctl start keyprintd; keyprint luks list"); !strings.Contains(state, "is ready") {
		l.t.Fatal(state, l.Run("journalctl -b -u keyprint-reseal -u keyprintd"))
	}
	slots := strings.Split(strings.TrimSpace(l.Run("cryptsetup luksDump "+rootVolume+
		` | awk '/^Tokens/ {exit} /: luks2$/ {slot = $1} /Salt:/ {$1 = slot; print}'`)), "\n")
	if len(slots) != 2 || !strings.HasPrefix(slots[0], "0:") {
		l.t.Fatalf("want the passphrase's keyslot and keyprint's, got %q", slots)
	}
	return slots[1]
}

// cachesPassphrase reports whether systemd's key is in root's keyring.
func (l *laptop) cachesPassphrase() bool {
	return strings.Contains(l.Run("cat /proc/keys"), " cryptsetup: ")
}
