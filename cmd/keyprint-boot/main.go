// Command keyprint-boot opens an encrypted volume from the initramfs. docs/boot.md describes it.
package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"golang.org/x/sys/unix"

	"keyprint/internal/boot"
	"keyprint/internal/disk"
	"keyprint/internal/layout"
	"keyprint/internal/pipeline"
	"keyprint/models/onnx"
	"keyprint/sensors"
	"keyprint/sensors/fprint"
	"keyprint/tpm"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "keyprint-boot:", err)
		os.Exit(2)
	}
}

func run(args []string) error {
	usage := errors.New("usage: keyprint-boot start|close, from an initramfs; keyprint luks sets that up")
	if len(args) != 1 {
		return usage
	}
	readers := fprint.Installed()
	_, noReaders := layout.Part(fprint.Program)
	s := &boot.System{
		StateFile: disk.BootFile,
		DisksFile: layout.DisksFile,
		ByUUID:    "/dev/disk/by-uuid",
		SysBlock:  "/sys/class/block",
		Keyring:   unix.KEY_SPEC_USER_KEYRING,
		TPM:       tpm.New(tpm.Device),
		Library:   &pipeline.Library{Source: onnx.Source{Dir: layout.ModelsDir}},
		Sensors: func(o *disk.Opened) ([]sensors.Sensor, error) {
			cameras, err := o.Cameras()
			return append(cameras, o.Readers(readers)...), err
		},
		Readers: noReaders == nil,
		Prompt:  boot.Debian,
		Say:     boot.Say,
		Command: func(role string) *exec.Cmd { return exec.Command(os.Args[0], role) },
		Limits:  boot.DefaultLimits,
	}
	if _, err := os.Stat("/run/systemd/system"); err == nil {
		s.Prompt = boot.Systemd
	}
	switch args[0] {
	case "start":
		return s.Start()
	case "close":
		return s.Close()
	case "agent":
		// No core dump may hold the record.
		if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
			return err
		}
		s.Agent()
		return nil
	case "warden":
		return s.Warden()
	}
	return usage
}
