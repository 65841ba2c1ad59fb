package testenv

import (
	"encoding/binary"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport"

	"keyprint/tpm"
	"keyprint/tpm/swtpm"
)

// A Fault sees each command first. A response code or an error from it takes the place of the TPM's reply.
type Fault func(tpm2.TPMCC) (tpm2.TPMRC, error)

// Faulty returns a new connection with a fault on its wire.
func (t *TPM) Faulty(fault Fault) *tpm.Chip {
	return tpm.New(func() (transport.TPMCloser, error) {
		wire, err := swtpm.Opener(t.dir, nil)()
		return faulty{wire, fault}, err
	})
}

type faulty struct {
	transport.TPMCloser
	fault Fault
}

func (f faulty) Send(command []byte) ([]byte, error) {
	code, err := f.fault(tpm2.TPMCC(binary.BigEndian.Uint32(command[6:])))
	switch {
	case err != nil:
		return nil, err
	case code != tpm2.TPMRCSuccess:
		return binary.BigEndian.AppendUint32([]byte{0x80, 0x01, 0, 0, 0, 10}, uint32(code)), nil //nolint:nilerr // a response code is a reply
	}
	return f.TPMCloser.Send(command)
}
