package sandbox

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keyprint/internal/testenv"
)

func TestOnlyTheSandboxLinksItsShortcuts(t *testing.T) {
	for program, links := range map[string]bool{"keyprintd": false, "keyprint-pam": false, "keyprint": false, "keyprint-boot": false, "keyprint-sandbox": true} {
		deps, err := exec.Command("go", "list", "-deps", "keyprint/cmd/"+program).Output()
		testenv.Must(t, err)
		for _, shortcut := range []string{"keyprint/internal/sandbox", "keyprint/sensors/feed", "keyprint/sensors/fprint/virtual", "keyprint/tpm/swtpm"} {
			testenv.Equal(t, program+" links "+shortcut, strings.Contains(string(deps), shortcut+"\n"), links)
		}
	}
}

func TestTheSystemBusIsRefusedUnderAnyName(t *testing.T) {
	dir := testenv.Dir(t)
	system, private, link := filepath.Join(dir, "system"), filepath.Join(dir, "private"), filepath.Join(dir, "link")
	for _, socket := range []string{system, private} {
		l, err := net.Listen("unix", socket)
		testenv.Must(t, err)
		t.Cleanup(func() { l.Close() })
	}
	testenv.Must(t, os.Symlink(system, link))
	testenv.Must(t, refuseBus(private, system))
	testenv.Says(t, refuseBus(link, system), "never runs on the system bus")
}

func TestADeviceIsNeverTakenForTheTPM(t *testing.T) {
	s, err := Start(t.Context(), testenv.Bin(t), 0)
	testenv.Must(t, err)
	defer s.Close()
	testenv.Must(t, os.Remove(s.In(tpmDir, "socket")))
	testenv.Must(t, os.Symlink(os.DevNull, s.In(tpmDir, "socket")))
	out, _ := s.Command("keyprint", "doctor").Output()
	testenv.Equal(t, string(out), strings.Contains(string(out), "FAIL  key store: cannot open the TPM: TPM file is not a socket"), true)
}

func TestAnyTemporaryFolderWorksAndIsLeftClean(t *testing.T) {
	bin, tmp := testenv.Bin(t), filepath.Join(testenv.Dir(t), "a b,c&d'é")
	testenv.Must(t, os.Mkdir(tmp, 0o700))
	cmd := exec.Command(filepath.Join(bin, "keyprint"), "sandbox", "--", "sh", "-c", "keyprint doctor && exit 7")
	cmd.Env = append(os.Environ(), "TMPDIR="+tmp)
	out, _ := cmd.CombinedOutput()
	testenv.Equal(t, "the status after "+string(out), cmd.ProcessState.ExitCode(), 7)
	left, err := os.ReadDir(tmp)
	testenv.Must(t, err)
	testenv.Equal(t, "files left", len(left), 0)
}
