package guest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"keyprint/internal/testenv"
)

// Try runs a script with sh -e as root, and returns its output, both streams
// together, and its exit status.
func (g *Guest) Try(script string) (output string, status int) {
	g.tb.Helper()
	output, status, err := g.agent.run(script)
	if err != nil {
		g.tb.Fatalf("%s: %v", script, err)
	}
	return output, status
}

// Run is Try for a script that must succeed.
func (g *Guest) Run(script string) string {
	g.tb.Helper()
	output, status := g.Try(script)
	if status != 0 {
		g.tb.Fatalf("%s: exit status %d\n%s", script, status, output)
	}
	return output
}

// TryAtSeat is Try as a user who is logged in, for that long, at the active
// terminal of seat0.
func (g *Guest) TryAtSeat(user, script string) (output string, status int) {
	g.tb.Helper()
	// The output goes through a file, since the session's streams are the terminal.
	return g.Try(`log=$(mktemp -p /run); chown ` + Quote(user) + ` $log; printf %s ` + Quote(script) + ` >$log.sh; chmod 644 $log.sh
		systemctl stop getty@tty1.service
		systemd-run --quiet --wait --collect --uid=` + Quote(user) + ` -p PAMName=login -p TTYPath=/dev/tty1 -p StandardInput=tty \
			-E XDG_SEAT=seat0 -E XDG_VTNR=1 sh -c "exec sh -e $log.sh >$log 2>&1" || status=$?
		cat $log; rm $log $log.sh; exit ${status:-0}`)
}

// Copy puts a file of the host's, or a folder's content, at a path in the
// guest. Root owns the copy, and anyone may read it.
func (g *Guest) Copy(from, to string) {
	g.tb.Helper()
	from, err := filepath.Abs(from)
	testenv.Must(g.tb, err)
	stage, err := os.MkdirTemp(filepath.Join(g.dir, "share"), "")
	testenv.Must(g.tb, err)
	defer os.RemoveAll(stage)
	g.host("cp", "-RL", from, filepath.Join(stage, "copy"))
	g.host("chmod", "-R", "u+w,a+rX", stage)
	g.Run(`mkdir -p /run/share ` + Quote(filepath.Dir(to)) + `
		mountpoint -q /run/share || mount -t 9p -o ro,trans=virtio,msize=512000 share /run/share
		cp -RT --remove-destination /run/share/` + filepath.Base(stage) + `/copy ` + Quote(to))
}

// Build runs the go command on the host, in the repository's top folder, and
// puts the program that it makes at a path in the guest. The arguments are
// "build" or "test", then flags and the package.
func (g *Guest) Build(to, verb string, args ...string) {
	g.tb.Helper()
	program := filepath.Join(g.dir, "program")
	cmd := exec.Command("go", append([]string{verb, "-o", program}, args...)...)
	cmd.Dir = testenv.Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		g.tb.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	g.Copy(program, to)
}

// Quote makes s one word of a script.
func Quote(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
