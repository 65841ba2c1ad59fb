// Package layout says where keyprint's parts are, on a system and in a sandbox.
package layout

import (
	"cmp"
	"os"
	"path/filepath"

	godbus "github.com/godbus/dbus/v5"
)

// The system's paths.
const (
	ConfigFile = "/etc/keyprint/config.toml"
	// DisksFile lists the UUIDs of the volumes that the initramfs should try.
	DisksFile = "/etc/keyprint/disks"
	StateDir  = "/var/lib/keyprint"
	// ReaderDisks, inside StateDir, has a file for each volume whose token needs libfprint in the initramfs.
	ReaderDisks = "reader-disks"
	PAMDir      = "/etc/pam.d"
	// ModelsDir is outside StateDir because anyone may read it.
	ModelsDir = "/var/lib/keyprint-models"
)

// ModelsEnv is the variable that names a folder of model files to the sandbox and the command line.
const ModelsEnv = "KEYPRINT_MODELS"

// Models returns the folder of model files for anything but keyprintd.
func Models() string { return cmp.Or(os.Getenv(ModelsEnv), ModelsDir) }

// Part returns the path of a file that is built, and installed, beside the running program.
func Part(name string) (string, error) {
	self, err := os.Executable()
	if err != nil {
		return "", err
	}
	path := filepath.Join(filepath.Dir(self), name)
	_, err = os.Stat(path)
	return path, err
}

// SandboxEnv is the variable that names the sandbox to the programs inside it.
const SandboxEnv = "KEYPRINT_SANDBOX"

// A Sandbox is a sandbox's folder.
type Sandbox string

// CurrentSandbox returns the sandbox that this program runs in, or "".
func CurrentSandbox() Sandbox { return Sandbox(os.Getenv(SandboxEnv)) }

// In returns a path inside the sandbox.
func (s Sandbox) In(elem ...string) string { return filepath.Join(string(s), filepath.Join(elem...)) }

// BusSocket is where its bus listens.
func (s Sandbox) BusSocket() string { return s.In("bus") }

// Bus is its bus's address.
func (s Sandbox) Bus() string { return "unix:path=" + godbus.EscapeBusAddressValue(s.BusSocket()) }

// PAMDir holds its PAM services.
func (s Sandbox) PAMDir() string { return s.In("pam.d") }
