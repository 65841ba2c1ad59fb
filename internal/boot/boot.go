// Package boot opens an encrypted volume from the initramfs, by answering its
// passphrase prompt. It never replaces that prompt or runs cryptsetup, and
// whatever fails, it closes the TPM's door and lets the boot go on.
//
// Three processes take part. Start is short and holds no secret. The Agent
// holds the unsealed record. The Warden erases the Agent's memory when it ends.
package boot

import (
	"context"
	"io"
	"os/exec"
	"time"

	"keyprint/internal/disk"
	"keyprint/internal/pipeline"
	"keyprint/sensors"
	"keyprint/tpm"
)

// Limits bound every wait.
type Limits struct {
	// Devices is the wait for the TPM's driver and a listed volume.
	Devices time.Duration
	// TPM is for one job. A slow chip takes a second or two.
	TPM time.Duration
	// Hang is how long Start lets the agent hold the boot up, before the PIN and again after it.
	Hang time.Duration
	// PIN is the wait for a PIN. Unattended, the passphrase prompt must still come.
	PIN time.Duration
	// Window is how long the sensor may run.
	Window time.Duration
	// Pause lets the user change something between attempts.
	Pause time.Duration
}

// DefaultLimits are judgements: none was measured on real hardware.
var DefaultLimits = Limits{
	Devices: 5 * time.Second, TPM: 5 * time.Second, Hang: 15 * time.Second,
	PIN: 90 * time.Second, Window: 3 * time.Minute, Pause: 2 * time.Second,
}

const (
	// stopLimit is how long a process gets to obey a signal.
	stopLimit = time.Second
	// pollPace is the gap between looks for a device or a prompt.
	pollPace = 50 * time.Millisecond
)

// A Prompt is the initramfs's way of asking for a passphrase.
type Prompt interface {
	// Ask puts a question of our own, and writes what was typed.
	Ask(ctx context.Context, question string, answer io.Writer) error
	// Answer gives a passphrase to that device's prompt, and to no other. It
	// reports false at once if there is no such prompt now.
	Answer(device string, passphrase []byte) bool
}

// A System is the initramfs.
type System struct {
	// StateFile is for a disk.Boot. Its folder is this package's own.
	StateFile string
	// DisksFile lists volumes by UUID, and ByUUID is the folder where those appear.
	DisksFile, ByUUID string
	// SysBlock is sysfs's folder of block devices.
	SysBlock string
	// Keyring is the kernel keyring where systemd caches passphrases.
	Keyring int

	TPM     *tpm.Chip
	Library *pipeline.Library
	Sensors func(*disk.Opened) ([]sensors.Sensor, error)
	// Readers says whether the hook added libfprint.
	Readers bool
	Prompt  Prompt
	Say     func(string)
	// Command returns a command that calls the method for that role: "agent" or "warden".
	Command func(role string) *exec.Cmd
	Limits  Limits
}

// await waits until something has happened or ctx ends. It looks at least once.
func await(ctx context.Context, happened func() bool) {
	for !happened() {
		if !sleep(ctx, pollPace) {
			return
		}
	}
}

// sleep reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
