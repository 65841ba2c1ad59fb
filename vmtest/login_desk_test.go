//go:build vm

package vmtest

import (
	"image"
	"image/jpeg"
	"os"
	"os/exec"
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

// What the camera can show, as folders in the guest.
const (
	sceneEnrol    = "enrol"
	sceneOwner    = "owner"
	sceneRaised   = "raised"   // the owner, with an open hand
	sceneImpostor = "impostor" // with an open hand too
)

// screenLimit only keeps a broken test from hanging.
const screenLimit = 150 * time.Second

// A desk is a guest as its user meets it: a camera, a keyboard and the first
// virtual console. A failure ends the subtest, and leaves the guest to the next.
type desk struct {
	t *testing.T
	g *guest.Guest
}

// furnish adds the user "owner", who is an administrator, the camera and the tools.
func (d desk) furnish() {
	for _, tool := range []string{"feeder", "typist", "opens"} {
		d.g.Build("/root/"+tool, "build", "./vmtest/"+tool)
	}
	locker := filepath.Join(d.t.TempDir(), "locker")
	if out, err := exec.Command("cc", "-o", locker, "../pam/testdata/host.c", "-lpam", "-lpam_misc").CombinedOutput(); err != nil {
		d.t.Fatalf("%v: %s", err, out)
	}
	d.g.Copy(locker, "/usr/local/bin/locker")
	d.g.Copy(testenv.Shared(d.t, "models"), "/srv/models")
	d.g.Copy(d.scenes(), "/root/scenes")
	d.root(`useradd -m -G sudo owner; echo 'owner:` + password + `' | chpasswd
		echo 'Defaults timestamp_timeout=0, !lecture' >/etc/sudoers.d/always-ask
		sed -i 's/^LOGIN_TIMEOUT.*/LOGIN_TIMEOUT 600/' /etc/login.defs
		modprobe v4l2loopback`)
}

func (d desk) scenes() string {
	dir := d.t.TempDir()
	read := func(name string) image.Image {
		img, err := imagefile.Read(testenv.Shared(d.t, "data", name))
		testenv.Must(d.t, err)
		return img
	}
	write := func(scene, name string, img image.Image) {
		testenv.Must(d.t, os.MkdirAll(filepath.Join(dir, scene), 0o700))
		file, err := os.Create(filepath.Join(dir, scene, name))
		testenv.Must(d.t, err)
		testenv.Must(d.t, jpeg.Encode(file, img, &jpeg.Options{Quality: 95}))
		testenv.Must(d.t, file.Close())
	}
	hand, beside := read("hand-11k/0000-l/0000038.jpg"), handtest.Place{Turn: 180}
	for _, name := range []string{"01.jpg", "02.jpg", "03.jpg", "04.jpg", "05.jpg"} {
		write(sceneEnrol, name, read("face-nuaa-live/0003/"+name))
	}
	for _, name := range []string{"06.jpg", "07.jpg"} {
		write(sceneOwner, name, read("face-nuaa-live/0003/"+name))
		write(sceneRaised, name, handtest.Beside(read("face-nuaa-live/0003/"+name), hand, beside))
	}
	write(sceneImpostor, "01.jpg", handtest.Beside(read("face-nuaa-live/0005/01.jpg"), hand, beside))
	return dir
}

// root runs a script that must succeed.
func (d desk) root(script string) string {
	d.t.Helper()
	output, status := d.g.Try(script)
	if status != 0 {
		d.t.Fatalf("%s: exit status %d\n%s", script, status, output)
	}
	return output
}

// finally runs a script when the subtest ends.
func (d desk) finally(script string) { d.t.Cleanup(func() { d.root(script) }) }

func (d desk) show(scene string) {
	d.awaitCamera()
	show(d.g, "/root/scenes/"+scene+"/*")
}

// awaitCamera waits for the daemon to let go. An attempt that a typed password
// has ended still finishes its frame, which takes seconds under emulation.
func (d desk) awaitCamera() {
	d.root(`while find /proc/$(systemctl show -P MainPID keyprintd)/fd -lname '/dev/video*' 2>/dev/null | grep -q .; do sleep 1; done`)
}

// enter clears the screen and types a line.
func (d desk) enter(line string) {
	d.t.Helper()
	d.root(`printf '\033[H\033[2J' >/dev/tty1; /root/typist ` + guest.Quote(line))
}

// sees waits until the screen, with each run of blanks made one, matches a pattern.
func (d desk) sees(pattern string) string {
	d.t.Helper()
	re := regexp.MustCompile(pattern)
	for start := time.Now(); ; time.Sleep(time.Second) {
		screen := strings.Join(strings.Fields(d.root("exec cat /dev/vcs1")), " ")
		if re.MatchString(screen) {
			d.t.Log(screen)
			return screen
		}
		if time.Since(start) > screenLimit {
			d.t.Fatalf("the screen never showed %q:\n%s\n%s", pattern, screen, d.root("journalctl -n 40 SYSLOG_FACILITY=4 SYSLOG_FACILITY=10 + _SYSTEMD_UNIT=keyprintd.service"))
		}
	}
}

// start types a command whose end can be waited for.
func (d desk) start(command string) {
	d.t.Helper()
	d.awaitCamera()
	d.enter(command + `; echo "status $?."`)
}

// ends waits for the command, and checks its status and what it showed.
func (d desk) ends(status string, phrases ...string) {
	d.t.Helper()
	contains(d.t, d.sees(`status \d+\.`), append(phrases, "status "+status+".")...)
}

// answer types a reply once it is asked for.
func (d desk) answer(prompt, text string) {
	d.t.Helper()
	d.sees(prompt)
	d.enter(text)
}

// greet ends all that the owner runs, and gives their name to a new login.
func (d desk) greet() {
	d.t.Helper()
	d.root(`systemctl stop getty@tty1.service user-1000.slice
		systemctl reset-failed getty@tty1.service
		printf '\033[H\033[2J' >/dev/tty1
		systemctl start getty@tty1.service`)
	d.sees("login:$")
	d.awaitCamera()
	d.enter("owner")
}

// arrived waits for the shell.
func (d desk) arrived() {
	d.t.Helper()
	d.sees(`\$$`)
}

// logInByPassword never waits for the sensor, as a user who types at once would not.
func (d desk) logInByPassword() {
	d.t.Helper()
	d.greet()
	d.answer("Password:", password)
	d.arrived()
}

// passwordWorks logs in and uses sudo with the password, while an impostor is in view.
func (d desk) passwordWorks() {
	d.t.Helper()
	d.show(sceneImpostor)
	d.logInByPassword()
	d.start("sudo id")
	d.answer("(?i)password( for owner)?:", password)
	d.ends("0", "uid=0(root)")
}

// faceWorks logs in and uses sudo with no password typed.
func (d desk) faceWorks() {
	d.t.Helper()
	d.show(sceneRaised)
	d.greet()
	d.arrived()
	d.start("sudo id")
	d.ends("0", "uid=0(root)")
}

// withAgent returns a command for which polkit can ask on the terminal.
func withAgent(command string) string {
	return `sh -c 'agent=$(pkttyagent --process $$ --notify-fd 3 3>&1 >/dev/tty & echo $!); ` + command + `; s=$?; kill $agent; exit $s'`
}
