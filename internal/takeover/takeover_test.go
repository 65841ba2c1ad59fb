package takeover_test

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"keyprint/internal/takeover"
	"keyprint/internal/testenv"
)

// debian has the shape of the file in Debian's gdm3.
const debian = `#%PAM-1.0
auth    requisite       pam_nologin.so
auth	required	pam_succeed_if.so user != root quiet_success
auth	required	pam_fprintd.so
auth    optional        pam_gnome_keyring.so
password required       pam_fprintd.so
`

func machine(t *testing.T, gdm string) (m takeover.Machine, file string) {
	dir := t.TempDir()
	m = takeover.Machine{Activation: filepath.Join(dir, "a", "b", "name.service"), Own: "../../packaging/dbus/org.keyprint.Keyprint1.service", PAMDir: dir}
	file = filepath.Join(dir, takeover.GDMService)
	testenv.Write(t, file, gdm)
	return m, file
}

func TestDoAndUndo(t *testing.T) {
	m, file := machine(t, debian)
	testenv.Write(t, filepath.Join(m.PAMDir, "gdm-password"), "auth required pam_faillock.so preauth dir=/x\nauth required pam_unix.so\n")
	for range 2 {
		testenv.Must(t, m.Do())
	}
	testenv.Equal(t, "done", m.Done() && m.InGDM(), true)
	testenv.Equal(t, "the stack", string(testenv.Read(t, file)), strings.Replace(debian, "auth	required	pam_fprintd.so\n", `#keyprint# auth	required	pam_fprintd.so
auth	requisite	pam_faillock.so preauth dir=/x # added by keyprint setup
auth	required	pam_keyprint.so keyring timeout=30 # added by keyprint setup
`, 1))
	activation := string(testenv.Read(t, m.Activation))
	testenv.Equal(t, activation, strings.Contains(activation, "\nName=net.reactivated.Fprint\n") && strings.Contains(activation, "=keyprintd.service"), true)

	// The package's hook undoes the same edit by itself.
	prerm := string(testenv.Read(t, "../../packaging/hooks/prerm"))
	copied := filepath.Join(t.TempDir(), "copy")
	testenv.Write(t, copied, string(testenv.Read(t, file)))
	testenv.Must(t, exec.Command("sh", "-c", "gdm=$0;"+regexp.MustCompile(`sed -i .* \$gdm`).FindString(prerm), copied).Run())
	testenv.Equal(t, "the stack after the hook", string(testenv.Read(t, copied)), debian)
	mark, _, _ := strings.Cut(activation, "\n")
	testenv.Equal(t, "the hook knows the file", strings.Contains(prerm, "'"+mark+"'") && strings.Contains(prerm, takeover.System.Activation), true)

	const later = "session required pam_limits.so\n"
	testenv.Write(t, file, string(testenv.Read(t, file))+later)
	for range 2 {
		testenv.Must(t, m.Undo())
	}
	testenv.Equal(t, "done", m.Done() || m.InGDM(), false)
	testenv.Equal(t, "the stack", string(testenv.Read(t, file)), debian+later)
}

func TestWhatIsAnothersIsLeftAlone(t *testing.T) {
	m, file := machine(t, debian)
	testenv.Write(t, m.Activation, "[D-BUS Service]\n")
	testenv.Says(t, m.Do(), "belongs to another program")
	testenv.Must(t, m.Undo())
	testenv.Equal(t, "the files", string(testenv.Read(t, m.Activation))+string(testenv.Read(t, file)), "[D-BUS Service]\n"+debian)

	const withPassword = debian + "auth required pam_unix.so\n"
	m, file = machine(t, withPassword)
	testenv.Says(t, m.Do(), "shuts the password out")
	testenv.Equal(t, "done", m.Done(), false)
	testenv.Equal(t, "the stack", string(testenv.Read(t, file)), withPassword)

	testenv.Must(t, os.Remove(file))
	testenv.Must(t, m.Do())
	testenv.Equal(t, "done with no GDM", m.Done() && !m.HasGDM(), true)
}

func TestUndoRestoresAnyStack(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 1))
	lines := append(strings.SplitAfter(debian, "\n"), "# auth required pam_fprintd.so\n", "-auth [success=1 default=ignore] /lib/pam_fprintd.so timeout=9 # x\n",
		"auth sufficient pam_fprintd.so \\\n debug\n", "auth substack fingerprint-auth\n", "auth required pam_permit.so\n", "\n", "auth required pam_fprintd.so")
	m, file := machine(t, "")
	for range 60 {
		var text string
		for range random.IntN(8) {
			text += lines[random.IntN(len(lines))]
		}
		testenv.Write(t, file, text)
		if m.Do() == nil {
			testenv.Must(t, m.Undo())
		}
		testenv.Equal(t, "the stack", string(testenv.Read(t, file)), text)
		testenv.Equal(t, "done", m.Done(), false)
	}
}
