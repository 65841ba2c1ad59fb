package tpm

import (
	"errors"
	"fmt"

	"github.com/google/go-tpm/tpm2"

	"keyprint/internal/secret"
)

// The NV indices that the TCG's registry leaves to the machine's owner.
const (
	firstIndex = 0x01800000
	indexCount = 0x00400000
)

// An index is a few bytes of NV memory behind a random password.
type index struct {
	handle tpm2.TPMHandle
	// auth is text because go-tpm cuts an auth value at its first zero byte.
	auth string
	size int
}

// public describes the index. The owner may not read it, since the owner's
// password is empty. Its own password is random, so it needs no dictionary
// protection, and keeps working when other programs lock that.
func (x index) public(written bool) tpm2.TPMSNVPublic {
	return tpm2.TPMSNVPublic{
		NVIndex:    x.handle,
		NameAlg:    tpm2.TPMAlgSHA256,
		Attributes: tpm2.TPMANV{AuthRead: true, AuthWrite: true, NoDA: true, NT: tpm2.TPMNTOrdinary, Written: written},
		DataSize:   uint16(x.size),
	}
}

// named works the index's name out, which saves asking the TPM for it.
func (x index) named(written bool) tpm2.NamedHandle {
	public := x.public(written)
	name, err := tpm2.NVName(&public)
	if err != nil {
		panic(err) // only for an unknown hash
	}
	return tpm2.NamedHandle{Handle: x.handle, Name: *name}
}

func (x index) authorised(c *conn, written bool, encrypt tpm2.AuthOption) tpm2.AuthHandle {
	return tpm2.AuthHandle{Handle: x.handle, Name: x.named(written).Name, Auth: c.session([]byte(x.auth), encrypt)}
}

func (x index) define(c *conn) error {
	_, err := tpm2.NVDefineSpace{
		AuthHandle: tpm2.AuthHandle{Handle: tpm2.TPMRHOwner, Auth: c.session(nil, encryptCommand)},
		Auth:       tpm2.TPM2BAuth{Buffer: []byte(x.auth)},
		PublicInfo: tpm2.New2B(x.public(false)),
	}.Execute(c)
	if err != nil {
		return fmt.Errorf("the TPM gave no room for %d bytes: %w", x.size, err)
	}
	return nil
}

// read returns ErrEmpty if the index is gone or was never written.
func (x index) read(c *conn) (*secret.Bytes, error) {
	read, err := tpm2.NVRead{AuthHandle: x.authorised(c, true, encryptReply), NVIndex: x.named(true), Size: uint16(x.size)}.Execute(c)
	if err == nil {
		return secret.Take(read.Data.Buffer), nil
	}
	if _, written, e := x.state(c); e == nil && !written {
		return nil, ErrEmpty
	}
	return nil, fmt.Errorf("the TPM refused to read index %#x: %w", x.handle, err)
}

func (x index) write(c *conn, written bool, offset int, data []byte) error {
	_, err := tpm2.NVWrite{
		AuthHandle: x.authorised(c, written, encryptCommand), NVIndex: x.named(written),
		Offset: uint16(offset), Data: tpm2.TPM2BMaxNVBuffer{Buffer: data},
	}.Execute(c)
	if err != nil {
		return fmt.Errorf("the TPM refused to write index %#x: %w", x.handle, err)
	}
	return nil
}

// undefine frees the index. Its name covers its shape, so another program's is refused.
func (x index) undefine(c *conn) error {
	exists, written, err := x.state(c)
	if !exists {
		return err
	}
	owner := tpm2.AuthHandle{Handle: tpm2.TPMRHOwner, Auth: tpm2.HMAC(tpm2.TPMAlgSHA256, 16, tpm2.Salted(c.salt, c.saltPublic))}
	if _, err := (tpm2.NVUndefineSpace{AuthHandle: owner, NVIndex: x.named(written)}).Execute(c); err != nil {
		return fmt.Errorf("the TPM refused to free index %#x: %w", x.handle, err)
	}
	return nil
}

func (x index) state(c *conn) (exists, written bool, err error) {
	read, err := tpm2.NVReadPublic{NVIndex: x.handle}.Execute(c)
	if errors.Is(err, tpm2.TPMRCHandle) {
		return false, false, nil
	}
	if err != nil {
		return false, false, fmt.Errorf("the TPM failed to describe index %#x: %w", x.handle, err)
	}
	public, err := read.NVPublic.Contents()
	if err != nil {
		return false, false, err
	}
	return true, public.Attributes.Written, nil
}
