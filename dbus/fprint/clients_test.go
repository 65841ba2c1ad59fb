package fprint_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/msteinert/pam/v2"

	"keyprint/dbus/fprint"
	"keyprint/internal/sandbox"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/sensors/fprint/virtual"
)

// wantsTouch matches what fprintd's clients say after a touch that was not the last.
var wantsTouch = regexp.MustCompile(`enroll-stage-passed|-retry-scan|not-centered|Swipe your finger again|Failed to match`)

// run runs a program on the machine's bus, and touches the reader whenever it asks. It returns what was shown.
func (m machine) run(reader *testenv.Reader, status int, touches []virtual.Touch, command ...string) string {
	m.t.Helper()
	ctx, cancel := context.WithTimeout(m.t.Context(), time.Minute)
	var prompting sync.WaitGroup
	defer prompting.Wait()
	defer cancel()
	watcher := m.client()
	prompt := func() {
		for needed := false; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
			if watcher.device().StoreProperty(fprint.Device+".finger-needed", &needed) == nil && needed {
				reader.Prompt()
				return
			}
		}
	}
	reader.Queue(touches...)
	cmd := exec.CommandContext(ctx, "stdbuf", append([]string{"-oL"}, command...)...)
	cmd.Env = append(os.Environ(), "DBUS_SYSTEM_BUS_ADDRESS="+m.Dir.Bus(), "LC_ALL=C")
	out, err := cmd.StdoutPipe()
	testenv.Must(m.t, err)
	cmd.Stderr = cmd.Stdout
	testenv.Must(m.t, cmd.Start())
	prompting.Go(prompt)
	var shown string
	for lines := bufio.NewScanner(out); lines.Scan(); shown += lines.Text() + "\n" {
		if wantsTouch.MatchString(lines.Text()) {
			prompting.Go(prompt)
		}
	}
	_ = cmd.Wait() // its status is checked
	testenv.Equal(m.t, fmt.Sprintf("the status of %s after %q", command[0], shown), cmd.ProcessState.ExitCode(), status)
	return shown
}

func TestFprintdsOwnClients(t *testing.T) {
	for _, driver := range []virtual.Driver{virtual.Image, virtual.Chip} {
		t.Run(string(driver), func(t *testing.T) {
			var reader *testenv.Reader
			m := start(t, asUser, func(m machine) { reader = m.Plug(driver) })
			finger := func(identity, capture uint64) []virtual.Touch {
				if driver == virtual.Chip {
					return []virtual.Touch{virtual.Scan(fmt.Sprint("finger", identity))}
				}
				return []virtual.Touch{virtual.Press(synth.Finger(identity, capture))}
			}
			shows := func(shown string, phrases ...string) { t.Helper(); testenv.Says(t, errors.New(shown), phrases...) }
			var enrolment []virtual.Touch
			for capture := range uint64(10) {
				enrolment = append(enrolment, finger(own, capture%5+1)...)
			}
			poor := []virtual.Touch{virtual.Press(image.NewGray(image.Rect(0, 0, 320, 400)))}
			if driver == virtual.Chip {
				poor[0] = reader.Retry(0)
			}

			shows(m.run(reader, 0, nil, "fprintd-list", m.User), "found 1 devices", "has no fingers enrolled")
			shows(m.run(reader, 0, enrolment, "fprintd-enroll", "-f", "left-thumb", m.User), "enroll-completed")
			shows(m.run(reader, 0, nil, "fprintd-list", m.User), "(swipe)", "#0: left-thumb")
			shows(m.run(reader, 0, append(poor, finger(own, 1)...), "fprintd-verify", m.User), "verify-retry-scan (not done)", "verify-match (done)")
			shows(m.run(reader, 1, finger(stranger, 1), "fprintd-verify", m.User), "verify-no-match (done)")
			shows(m.run(reader, 1, nil, "fprintd-list", "nobody"), "PermissionDenied")

			host := m.Dir.In("host")
			if out, err := exec.Command("cc", "-o", host, "../../pam/testdata/host.c", "-lpam", "-lpam_misc").CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			m.Stack("theirs", "auth required pam_fprintd.so max-tries=2 timeout=60\n")
			login := []string{host, m.Dir.PAMDir(), "theirs", m.User}
			shows(m.run(reader, 0, append(finger(stranger, 1), finger(own, 2)...), login...), "Swipe your finger", "Failed to match")
			m.run(reader, int(pam.ErrMaxtries), append(finger(stranger, 1), finger(stranger, 2)...), login...)
			m.failures("2")

			// pam_keyprint takes the same enrolment.
			m.Stack("ours", "auth required "+sandbox.PAMModule(m.Dir, testenv.Bin(t))+" mode=now timeout=60\n")
			reader.Queue(finger(own, 3)...)
			ours := exec.Command(host, m.Dir.PAMDir(), "ours", m.User)
			reader.Prompt()
			out, err := ours.CombinedOutput()
			testenv.Must(t, err)
			testenv.Equal(t, "pam_keyprint asked for a touch", strings.Contains(string(out), " the reader"), true)

			shows(m.run(reader, 0, nil, "fprintd-delete", m.User), "Fingerprints of user "+m.User+" deleted")
			m.run(reader, int(pam.ErrAuthinfoUnavail), nil, login...)
		})
	}
}
