//go:build vm

package vmtest

import (
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/vmtest/guest"
)

// packagePath is where installPackage leaves the package in the guest.
const packagePath = "/root/keyprint.deb"

// The lock is the one that testenv.Bin builds under.
var makeDeb = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("flock", filepath.Join(testenv.Root(), "Makefile"), "make", "-C", testenv.Root(), "deb").CombinedOutput()
})

// installPackage builds the .deb and installs it with dpkg.
func installPackage(t *testing.T, g *guest.Guest) {
	t.Helper()
	if out, err := makeDeb(); err != nil {
		t.Fatalf("make deb: %v\n%s", err, out)
	}
	debs, err := filepath.Glob(filepath.Join(testenv.Root(), "build", "keyprint*.deb"))
	testenv.Must(t, err)
	testenv.Equal(t, "packages in build/", len(debs), 1)
	g.Copy(debs[0], packagePath)
	g.Run("dpkg -i " + packagePath)
	allowForEmulation(g, "/usr/libexec/keyprint/pam.d/other")
}

// allowForEmulation lengthens the timeouts in a PAM file, since emulated models take seconds over each frame.
func allowForEmulation(g *guest.Guest, file string) { g.Run(emulationEdit(file)) }

func emulationEdit(file string) string {
	if guest.KVM() {
		return "true"
	}
	return `sed -i '/^auth.*pam_keyprint/{/mode=reset\|timeout=/!s/$/ timeout=60/}' ` + file
}
