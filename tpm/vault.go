package tpm

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	mathrand "math/rand/v2"
	"os"

	"github.com/google/go-tpm/tpm2"

	"keyprint/internal/durable"
	"keyprint/internal/secret"
)

// The NV indices that the TCG's registry leaves to the machine's owner.
const (
	firstIndex = 0x01800000
	indexCount = 0x00400000
)

// ErrEmpty means that the TPM does not hold the vault: it was never made, or
// the TPM has been cleared or replaced since.
var ErrEmpty = errors.New("the TPM was cleared or replaced")

// A Vault is one NV index.
type Vault struct {
	Chip *Chip
	// Anchor is the file that says which index it is. It holds the index's
	// password, without which anyone who may open the TPM could read the index.
	Anchor string
	Size   int
}

type anchor struct {
	Format int            `json:"format"`
	Index  tpm2.TPMHandle `json:"index"`
	// Auth is text because go-tpm cuts an auth value at its first zero byte.
	Auth string `json:"auth"`
	// SaltKey pins the TPM, so that nothing on its wire can pose as it.
	SaltKey []byte `json:"salt_key"`
}

// Read returns the vault's bytes, or ErrEmpty. It takes two TPM commands, and
// one more on a new connection.
func (v *Vault) Read(ctx context.Context) (*secret.Bytes, error) {
	var data *secret.Bytes
	err := v.Chip.run(ctx, func(c *conn) error {
		a, err := v.load(c)
		if err != nil {
			return err
		}
		index, auth := v.handles(c, a, true, encryptReply)
		read, err := tpm2.NVRead{AuthHandle: auth, NVIndex: index, Size: uint16(v.Size)}.Execute(c)
		if err != nil {
			if exists, written, e := indexState(c, a.Index); e == nil && (!exists || !written) {
				return ErrEmpty
			}
			return fmt.Errorf("the TPM refused to read index %#x, which %s names: %w", a.Index, v.Anchor, err)
		}
		data = secret.Take(read.Data.Buffer)
		return nil
	}, func() { data.Wipe() })
	if err != nil {
		return nil, err
	}
	return data, nil
}

// Write overwrites part of the vault. If ctx ends first, it may still happen.
func (v *Vault) Write(ctx context.Context, offset int, data []byte) error {
	return v.change(ctx, data, func(c *conn, data []byte) error {
		a, err := v.load(c)
		if err != nil {
			return err
		}
		return v.write(c, a, true, offset, data)
	})
}

// Create makes the vault after Read returned ErrEmpty, and fills it.
func (v *Vault) Create(ctx context.Context, data []byte) error {
	return v.change(ctx, data, func(c *conn, data []byte) error {
		a, err := v.load(c)
		if err != nil && !errors.Is(err, ErrEmpty) {
			return err
		}
		// An index that a crash left unwritten is used, because NV space is scarce.
		exists := false
		if a != nil {
			if exists, _, err = indexState(c, a.Index); err != nil {
				return err
			}
		}
		if !exists {
			if a, err = v.define(c); err != nil {
				return err
			}
		}
		return v.write(c, a, false, 0, data)
	})
}

// change runs a job on its own copy of data, since the job may outlive the call.
func (v *Vault) change(ctx context.Context, data []byte, job func(*conn, []byte) error) error {
	own := bytes.Clone(data)
	return v.Chip.run(ctx, func(c *conn) error {
		err := job(c, own)
		if err == nil {
			clear(own)
		}
		return err
	}, func() { clear(own) })
}

func (v *Vault) define(c *conn) (*anchor, error) {
	a := &anchor{Format: 1, Auth: rand.Text(), SaltKey: c.saltName}
	for taken := true; taken; {
		a.Index = tpm2.TPMHandle(firstIndex + mathrand.IntN(indexCount))
		var err error
		if taken, _, err = indexState(c, a.Index); err != nil {
			return nil, err
		}
	}
	// The anchor comes first, so that no crash leaves an index that nothing names.
	text, err := json.Marshal(a)
	if err != nil {
		return nil, err
	}
	if err := durable.WriteFile(v.Anchor, text, 0o600); err != nil {
		return nil, err
	}
	_, err = tpm2.NVDefineSpace{
		AuthHandle: tpm2.AuthHandle{Handle: tpm2.TPMRHOwner, Auth: c.session(nil, encryptCommand)},
		Auth:       tpm2.TPM2BAuth{Buffer: []byte(a.Auth)},
		PublicInfo: tpm2.New2B(v.public(a, false)),
	}.Execute(c)
	if err != nil {
		return nil, fmt.Errorf("the TPM gave no room for %d bytes: %w", v.Size, err)
	}
	return a, nil
}

func (v *Vault) write(c *conn, a *anchor, written bool, offset int, data []byte) error {
	index, auth := v.handles(c, a, written, encryptCommand)
	_, err := tpm2.NVWrite{AuthHandle: auth, NVIndex: index, Offset: uint16(offset), Data: tpm2.TPM2BMaxNVBuffer{Buffer: data}}.Execute(c)
	if err != nil {
		return fmt.Errorf("the TPM refused to write index %#x: %w", a.Index, err)
	}
	return nil
}

// public describes the index. The owner may not read it, since the owner's
// password is empty. Its own password is random, so it needs no dictionary
// protection, and keeps working when other programs lock that.
func (v *Vault) public(a *anchor, written bool) tpm2.TPMSNVPublic {
	return tpm2.TPMSNVPublic{
		NVIndex:    a.Index,
		NameAlg:    tpm2.TPMAlgSHA256,
		Attributes: tpm2.TPMANV{AuthRead: true, AuthWrite: true, NoDA: true, NT: tpm2.TPMNTOrdinary, Written: written},
		DataSize:   uint16(v.Size),
	}
}

// handles works the index's name out, which saves asking the TPM for it.
func (v *Vault) handles(c *conn, a *anchor, written bool, encrypt tpm2.AuthOption) (tpm2.NamedHandle, tpm2.AuthHandle) {
	public := v.public(a, written)
	name, err := tpm2.NVName(&public)
	if err != nil {
		panic(err) // only for an unknown hash
	}
	return tpm2.NamedHandle{Handle: a.Index, Name: *name},
		tpm2.AuthHandle{Handle: a.Index, Name: *name, Auth: c.session([]byte(a.Auth), encrypt)}
}

func (v *Vault) load(c *conn) (*anchor, error) {
	text, err := os.ReadFile(v.Anchor)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrEmpty
	}
	if err != nil {
		return nil, err
	}
	a := new(anchor)
	if err := json.Unmarshal(text, a); err != nil || a.Format != 1 {
		return nil, fmt.Errorf("%s is damaged: restore it, or delete it and enrol again", v.Anchor)
	}
	if !bytes.Equal(a.SaltKey, c.saltName) {
		return nil, ErrEmpty
	}
	return a, nil
}

func indexState(c *conn, index tpm2.TPMHandle) (exists, written bool, err error) {
	read, err := tpm2.NVReadPublic{NVIndex: index}.Execute(c)
	if errors.Is(err, tpm2.TPMRCHandle) {
		return false, false, nil
	}
	if err != nil {
		return false, false, fmt.Errorf("the TPM failed to describe index %#x: %w", index, err)
	}
	public, err := read.NVPublic.Contents()
	if err != nil {
		return false, false, err
	}
	return true, public.Attributes.Written, nil
}
