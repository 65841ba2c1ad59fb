// Package tpm keeps a few bytes secret in a TPM 2.0, where overwriting them
// is final. Secrets cross the wire only inside salted, encrypted sessions. The
// package changes none of the TPM's shared settings: it makes one transient
// key and NV indices of its own, and extends PCR 15.
package tpm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport"
	"github.com/google/go-tpm/tpm2/transport/linuxtpm"

	"keyprint/internal/secret"
)

// An Opener connects to a TPM. Closing the connection frees what was loaded through it.
type Opener func() (transport.TPMCloser, error)

// Device opens the machine's TPM through the kernel's resource manager.
func Device() (transport.TPMCloser, error) { return linuxtpm.Open("/dev/tpmrm0") }

var (
	// ErrAbsent means that there is no TPM to talk to.
	ErrAbsent = errors.New("no TPM 2.0 was found")
	// ErrLocked means that the TPM refuses the use of its storage hierarchy.
	ErrLocked = errors.New("the TPM is locked")
)

// A Chip runs one job at a time on a TPM. It stays connected between jobs,
// because a real chip can take a second to make the key that salts sessions.
type Chip struct {
	open Opener
	turn chan struct{}
	conn *conn // guarded by turn
}

// New returns a Chip that connects when it is first used.
func New(open Opener) *Chip { return &Chip{open: open, turn: make(chan struct{}, 1)} }

type conn struct {
	transport.TPMCloser
	salt       tpm2.TPMHandle
	saltPublic tpm2.TPMTPublic
	saltName   []byte
	// patience is how much longer the present job may wait for a busy TPM.
	patience time.Duration
}

// runOn runs a job on its own copy of data, since the job may outlive the call.
func (c *Chip) runOn(ctx context.Context, data []byte, job func(*conn, []byte) error) error {
	own := bytes.Clone(data)
	return c.run(ctx, func(c *conn) error {
		err := job(c, own)
		if err == nil {
			clear(own)
		}
		return err
	}, func() { clear(own) })
}

// run is runUnsalted for a job that needs sessions.
func (c *Chip) run(ctx context.Context, job func(*conn) error, abandoned func()) error {
	return c.runUnsalted(ctx, func(c *conn) error {
		if c.saltName == nil {
			if err := c.makeSaltKey(); err != nil {
				return err
			}
		}
		return job(c)
	}, abandoned)
}

// runUnsalted does a job. A TPM command cannot be interrupted, so when ctx ends first
// the job goes on alone, and abandoned, if not nil, is called after it.
func (c *Chip) runUnsalted(ctx context.Context, job func(*conn) error, abandoned func()) error {
	select {
	case c.turn <- struct{}{}:
	case <-ctx.Done():
		if abandoned != nil {
			abandoned()
		}
		return fmt.Errorf("the TPM is not answering: %w", ctx.Err())
	}
	done := make(chan error)
	go func() {
		var err error
		secret.Do(func() { err = c.try(job) })
		<-c.turn
		select {
		case done <- err:
		case <-ctx.Done():
			if abandoned != nil {
				abandoned()
			}
			close(done)
		}
	}()
	select {
	case err, delivered := <-done:
		if delivered {
			return err
		}
	case <-ctx.Done():
	}
	return fmt.Errorf("the TPM is not answering: %w", ctx.Err())
}

func (c *Chip) try(job func(*conn) error) error {
	patience := busyPatience
	if c.conn != nil {
		// Hibernation drops the salt key, so a failure here proves nothing yet.
		// A wrong PIN does, and trying it again would cost a second guess.
		c.conn.patience = patience
		if err := job(c.conn); err == nil || errors.Is(err, ErrWrongPIN) {
			return err
		}
		patience = c.conn.patience
		c.disconnect()
	}
	var err error
	if c.conn, err = connect(c.open); err != nil {
		return err
	}
	c.conn.patience = patience
	return job(c.conn)
}

func (c *Chip) disconnect() {
	if c.conn != nil {
		_ = c.conn.Close() // nothing is left to save
		c.conn = nil
	}
}

func connect(open Opener) (*conn, error) {
	t, err := open()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf(`%w: enable it in the firmware's settings, or set key_store = "file" in the configuration`, ErrAbsent)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot open the TPM: %w", err)
	}
	return &conn{TPMCloser: t}, nil
}

func (c *conn) saltKey() tpm2.NamedHandle {
	return tpm2.NamedHandle{Handle: c.salt, Name: tpm2.TPM2BName{Buffer: c.saltName}}
}

// makeSaltKey derives the standard storage key, which is the same every time
// until the TPM is cleared.
func (c *conn) makeSaltKey() error {
	made, err := tpm2.CreatePrimary{PrimaryHandle: tpm2.TPMRHOwner, InPublic: tpm2.New2B(tpm2.ECCSRKTemplate)}.Execute(c)
	switch {
	case errors.Is(err, tpm2.TPMRCBadAuth), errors.Is(err, tpm2.TPMRCAuthFail):
		return fmt.Errorf("%w by an owner password: remove it with tpm2_changeauth", ErrLocked)
	case errors.Is(err, tpm2.TPMRCHierarchy):
		return fmt.Errorf("%w: enable its storage hierarchy in the firmware's settings", ErrLocked)
	case err != nil:
		return fmt.Errorf("the TPM failed to make a key: %w", err)
	}
	public, err := made.OutPublic.Contents()
	if err != nil {
		return err
	}
	// The name in the reply could be forged on the wire; this one cannot differ from the key.
	name, err := tpm2.ObjectName(public)
	if err != nil {
		return err
	}
	c.salt, c.saltPublic, c.saltName = made.ObjectHandle, *public, name.Buffer
	return nil
}

var (
	encryptCommand = tpm2.AESEncryption(128, tpm2.EncryptIn)
	encryptReply   = tpm2.AESEncryption(128, tpm2.EncryptOut)
)

// session authorises one command, and ends with it.
func (c *conn) session(auth []byte, encrypt tpm2.AuthOption) tpm2.Session {
	return tpm2.HMAC(tpm2.TPMAlgSHA256, 16, tpm2.Auth(auth), tpm2.Salted(c.salt, c.saltPublic), encrypt)
}
