package testenv

import (
	"bytes"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport"
	"github.com/google/go-tpm/tpm2/transport/linuxudstpm"

	"keyprint/tpm"
	"keyprint/tpm/swtpm"
)

// A TPM is a running swtpm with a tap on its wire.
type TPM struct {
	// Direct is another program's way to the same TPM.
	Direct transport.TPM

	dir      string
	stop     func()
	mu       sync.Mutex
	commands int
	wire     bytes.Buffer
	before   func()
}

// NewTPM starts a TPM that ends with the test.
func NewTPM(tb testing.TB) *TPM {
	tb.Helper()
	t := &TPM{dir: Dir(tb)}
	t.start(tb)
	return t
}

func (t *TPM) start(tb testing.TB) {
	server, err := swtpm.Start(tb.Context(), t.dir)
	Must(tb, err)
	tb.Cleanup(server.Stop)
	t.stop = server.Stop
	t.Direct, err = linuxudstpm.Open(swtpm.Socket(t.dir))
	Must(tb, err)
}

// Reboot resets the PCRs. While the TPM is off, meanwhile may read or replace its state file.
func (t *TPM) Reboot(tb testing.TB, meanwhile ...func(stateFile string)) {
	tb.Helper()
	_, err := tpm2.Shutdown{ShutdownType: tpm2.TPMSUClear}.Execute(t.Direct)
	Must(tb, err)
	t.stop()
	for _, f := range meanwhile {
		f(filepath.Join(t.dir, "tpm2-00.permall"))
	}
	Must(tb, os.Remove(swtpm.Socket(t.dir)))
	t.start(tb)
}

// Measure extends a PCR, as a boot loader would.
func (t *TPM) Measure(tb testing.TB, pcr int, what string) {
	tb.Helper()
	_, err := tpm2.PCREvent{PCRHandle: tpm2.TPMHandle(pcr), EventData: tpm2.TPM2BEvent{Buffer: []byte(what)}}.Execute(t.Direct)
	Must(tb, err)
}

// Chip returns a new connection, as a daemon that has just started has.
func (t *TPM) Chip() *tpm.Chip {
	return tpm.New(swtpm.Opener(t.dir, func(command, reply []byte) {
		t.mu.Lock()
		t.commands++
		t.wire.Write(command)
		t.wire.Write(reply)
		before := t.before
		t.mu.Unlock()
		if before != nil {
			before()
		}
	}))
}

// BeforeReply has f run before each reply is delivered.
func (t *TPM) BeforeReply(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.before = f
}

// Traffic returns the number of commands and all the bytes since the last call.
func (t *TPM) Traffic() (commands int, wire []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	commands, wire = t.commands, bytes.Clone(t.wire.Bytes())
	t.commands = 0
	t.wire.Reset()
	return commands, wire
}

// Clear does what the firmware's "clear TPM" does.
func (t *TPM) Clear(tb testing.TB) {
	tb.Helper()
	_, err := tpm2.Clear{AuthHandle: tpm2.TPMRHPlatform}.Execute(t.Direct)
	Must(tb, err)
}

// Handles lists the TPM's handles of one type.
func (t *TPM) Handles(tb testing.TB, kind tpm2.TPMHT) []tpm2.TPMHandle {
	tb.Helper()
	list, err := tpm2.GetCapability{Capability: tpm2.TPMCapHandles, Property: uint32(kind) << 24, PropertyCount: 64}.Execute(t.Direct)
	Must(tb, err)
	handles, err := list.CapabilityData.Data.Handles()
	Must(tb, err)
	return handles.Handle
}
