package tpm

import (
	"encoding/binary"
	"errors"
	"slices"
	"time"

	"github.com/google/go-tpm/tpm2"
)

const (
	// busyPatience is how long one job may wait for a busy TPM in all. An
	// attempt must still have time to decide afterwards.
	busyPatience = 2 * time.Second
	firstBackoff = 5 * time.Millisecond

	replyHeader = 10 // a tag, a size and a response code
)

// ErrBusy means that the TPM kept asking for the command to be sent later.
var ErrBusy = errors.New("the TPM is busy, or another program has filled its memory: try again")

// notNow are the warnings after which the TPM has changed nothing, not even a
// session's nonce, so that the same bytes may be sent again (TPM 2.0 Library, part 3, section 6.2).
var notNow = []tpm2.TPMRC{
	tpm2.TPMRCRetry, tpm2.TPMRCYielded, tpm2.TPMRCTesting, tpm2.TPMRCNVRate, tpm2.TPMRCNVUnavailable,
	tpm2.TPMRCMemory, tpm2.TPMRCObjectMemory, tpm2.TPMRCSessionMemory, tpm2.TPMRCObjectHandles, tpm2.TPMRCSessionHandles,
}

// Send repeats a command while the TPM is busy and the job has patience left.
func (c *conn) Send(command []byte) ([]byte, error) {
	for wait := firstBackoff; ; wait *= 2 {
		reply, err := c.TPMCloser.Send(command)
		switch {
		case err != nil:
			return nil, err
		case len(reply) < replyHeader: // go-tpm gives no reply and no error when its own retries run out
			return nil, ErrBusy
		case !slices.Contains(notNow, tpm2.TPMRC(binary.BigEndian.Uint32(reply[replyHeader-4:]))):
			return reply, nil
		case c.patience <= 0:
			return nil, ErrBusy
		}
		wait = min(wait, c.patience)
		c.patience -= wait
		time.Sleep(wait)
	}
}
