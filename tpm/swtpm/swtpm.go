// Package swtpm runs and reaches a software TPM, for the sandbox and for
// tests. It only ever opens a Unix socket, so it cannot touch a real TPM.
package swtpm

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport"
	"github.com/google/go-tpm/tpm2/transport/linuxudstpm"

	"keyprint/internal/child"
	"keyprint/tpm"
)

// Socket returns where the TPM that lives in dir listens.
func Socket(dir string) string { return filepath.Join(dir, "socket") }

// Start runs a TPM that keeps its state in dir.
func Start(ctx context.Context, dir string) (*child.Server, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	// Relative paths keep a comma in dir from being read as an option.
	cmd := exec.Command("swtpm", "socket", "--tpm2", "--tpmstate", "dir=.",
		"--server", "type=unixio,path=socket", "--flags", "not-need-init,startup-clear")
	cmd.Dir = dir
	return child.Start(ctx, cmd, Socket(dir))
}

// Opener connects to the TPM in dir. If tap is not nil, it sees each exchange.
func Opener(dir string, tap func(command, reply []byte)) tpm.Opener {
	return func() (transport.TPMCloser, error) {
		t, err := linuxudstpm.Open(Socket(dir))
		if err != nil {
			return nil, err
		}
		if err := flush(t); err != nil {
			return nil, err
		}
		if tap == nil {
			return t, nil
		}
		return tapped{t, tap}, nil
	}
}

// flush frees what an earlier connection left loaded, as the kernel's
// resource manager does for a real TPM.
func flush(t transport.TPM) error {
	for _, kind := range []tpm2.TPMHT{tpm2.TPMHTTransient, tpm2.TPMHTHMACSession} {
		list, err := tpm2.GetCapability{Capability: tpm2.TPMCapHandles, Property: uint32(kind) << 24, PropertyCount: 64}.Execute(t)
		if err != nil {
			return err
		}
		loaded, err := list.CapabilityData.Data.Handles()
		if err != nil {
			return err
		}
		for _, handle := range loaded.Handle {
			if _, err := (tpm2.FlushContext{FlushHandle: handle}).Execute(t); err != nil {
				return err
			}
		}
	}
	return nil
}

type tapped struct {
	transport.TPMCloser
	tap func(command, reply []byte)
}

func (t tapped) Send(command []byte) ([]byte, error) {
	reply, err := t.TPMCloser.Send(command)
	t.tap(command, reply)
	return reply, err
}
