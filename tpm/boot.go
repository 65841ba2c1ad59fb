package tpm

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base32"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/google/go-tpm/tpm2"
	"github.com/google/go-tpm/tpm2/transport"

	"keyprint/internal/secret"
)

// A boot secret has two halves. One is sealed to the PCRs, and is the password
// of an NV index that holds the other and a failure count. Only the right boot
// can therefore touch the count, and freeing the index revokes every copy.
const (
	halfSize  = 32
	tallySize = halfSize + 1
)

// pcrRetries outlasts the kernel and systemd, which measure while the agent runs.
// Extending any PCR voids a policy session, at no cost in guesses.
const pcrRetries = 30

// Why a BootSecret did not open.
var (
	ErrOtherBoot = errors.New("the TPM does not release it in this state of the boot")
	ErrWrongPIN  = errors.New("the PIN is wrong")
	ErrPINLocked = errors.New("the TPM takes no more PINs for now")
	ErrRevoked   = errors.New("it was revoked, or sealed by another TPM")
)

// A BootSecret is a key that one TPM releases in one state of one boot chain.
// It is of no use to anything else, so it may be stored anywhere.
type BootSecret struct {
	Public  []byte `cbor:"1,keyasint"` // a TPMT_PUBLIC
	Private []byte `cbor:"2,keyasint"`
	PIN     bool   `cbor:"3,keyasint"`
	Place   Place  `cbor:"4,keyasint"`
	SaltKey []byte `cbor:"5,keyasint"`
}

// A Place is the NV index of one BootSecret at a time.
type Place uint32

// Places returns the two that belong to a name, so that a new secret can stand
// beside the old. They follow from the name, so no crash can lose track of one.
func Places(name string) [2]Place {
	sum := sha256.Sum256([]byte("keyprint/1 index " + name))
	first := Place(firstIndex + binary.BigEndian.Uint32(sum[:])%indexCount&^1)
	return [2]Place{first, first + 1}
}

func (p Place) index(sealedHalf []byte) index {
	return index{tpm2.TPMHandle(p), password(sealedHalf), tallySize}
}

// password turns any bytes into an auth value with no zero in it.
func password(b []byte) string {
	sum := sha256.Sum256(b)
	return base32.StdEncoding.EncodeToString(sum[:20])
}

func joinHalves(sealed, stored []byte) *secret.Bytes {
	mac := hmac.New(sha256.New, sealed)
	mac.Write(stored)
	return secret.Take(mac.Sum(nil))
}

// SealToBoot revokes what was in that place, and makes a new key with no
// failures. An empty pin means none. The caller wipes the key.
func (c *Chip) SealToBoot(ctx context.Context, place Place, pcrs PCRs, pin *secret.Bytes) (*BootSecret, *secret.Bytes, error) {
	b := &BootSecret{PIN: len(pin.Expose()) > 0, Place: place}
	var auth []byte
	if b.PIN {
		auth = []byte(password(pin.Expose()))
	}
	template := tpm2.TPMTPublic{
		Type:    tpm2.TPMAlgKeyedHash,
		NameAlg: tpm2.TPMAlgSHA256,
		// Without UserWithAuth the policy is the only way in. A PIN needs the TPM's limit on guesses.
		ObjectAttributes: tpm2.TPMAObject{FixedTPM: true, FixedParent: true, AdminWithPolicy: true, NoDA: !b.PIN},
		AuthPolicy:       tpm2.TPM2BDigest{Buffer: pcrs.policy(b.PIN)},
	}
	material := secret.Random(halfSize + tallySize)
	defer material.Wipe()
	material.Expose()[2*halfSize] = 0
	err := c.runOn(ctx, material.Expose(), func(c *conn, material []byte) error {
		sealed, tally := material[:halfSize], material[halfSize:]
		made, err := tpm2.Create{
			ParentHandle: tpm2.AuthHandle{Handle: c.salt, Name: c.saltKey().Name, Auth: c.session(nil, encryptCommand)},
			InPublic:     tpm2.New2B(template),
			InSensitive: tpm2.TPM2BSensitiveCreate{Sensitive: &tpm2.TPMSSensitiveCreate{
				UserAuth: tpm2.TPM2BAuth{Buffer: auth},
				Data:     tpm2.NewTPMUSensitiveCreate(&tpm2.TPM2BSensitiveData{Buffer: sealed}),
			}},
		}.Execute(c)
		if err != nil {
			return fmt.Errorf("the TPM failed to seal: %w", err)
		}
		b.Public, b.Private, b.SaltKey = made.OutPublic.Bytes(), made.OutPrivate.Buffer, c.saltName
		x := place.index(sealed)
		if err := x.undefine(c); err != nil {
			return err
		}
		if err := x.define(c); err != nil {
			return err
		}
		return x.write(c, false, 0, tally)
	})
	if err != nil {
		return nil, nil, err
	}
	return b, joinHalves(material.Expose()[:halfSize], material.Expose()[halfSize:2*halfSize]), nil
}

// Revoke destroys the secrets in those places, for good.
func (c *Chip) Revoke(ctx context.Context, places ...Place) error {
	return c.run(ctx, func(c *conn) (err error) {
		for _, place := range places {
			err = errors.Join(err, place.index(nil).undefine(c))
		}
		return err
	}, nil)
}

// Holds reports whether a place has not been revoked.
func (c *Chip) Holds(ctx context.Context, place Place) (bool, error) {
	written := new(bool)
	err := c.runUnsalted(ctx, func(c *conn) (err error) {
		_, *written, err = place.index(nil).state(c)
		return err
	}, nil)
	return err == nil && *written, err
}

// An Unsealed is a BootSecret's key and failure count. Its owner wipes the key.
type Unsealed struct {
	Key      *secret.Bytes
	Failures int

	chip  *Chip
	tally index
}

// Unseal opens a secret. A wrong PIN costs one of the TPM's guesses.
func (c *Chip) Unseal(ctx context.Context, b *BootSecret, pin *secret.Bytes) (*Unsealed, error) {
	var auth []byte
	if b.PIN {
		auth = []byte(password(pin.Expose()))
	}
	u := &Unsealed{chip: c}
	err := c.run(ctx, func(c *conn) error {
		sealed, err := c.unseal(b, auth)
		if err != nil {
			return err
		}
		defer clear(sealed)
		u.tally = b.Place.index(sealed)
		stored, err := u.tally.read(c)
		if errors.Is(err, ErrEmpty) || errors.Is(err, tpm2.TPMRCBadAuth) {
			return ErrRevoked
		}
		if err != nil {
			return err
		}
		defer stored.Wipe()
		u.Key, u.Failures = joinHalves(sealed, stored.Expose()[:halfSize]), int(stored.Expose()[halfSize])
		return nil
	}, func() { u.Key.Wipe() })
	if err != nil {
		return nil, err
	}
	return u, nil
}

// SetFailures writes the count. It works after the door has closed.
func (u *Unsealed) SetFailures(ctx context.Context, n int) error {
	err := u.chip.run(ctx, func(c *conn) error { return u.tally.write(c, true, halfSize, []byte{byte(n)}) }, nil)
	if err == nil {
		u.Failures = n
	}
	return err
}

func (c *conn) unseal(b *BootSecret, auth []byte) ([]byte, error) {
	if !bytes.Equal(b.SaltKey, c.saltName) {
		return nil, ErrRevoked
	}
	loaded, err := tpm2.Load{
		ParentHandle: c.saltKey(),
		InPublic:     tpm2.BytesAs2B[tpm2.TPMTPublic](b.Public),
		InPrivate:    tpm2.TPM2BPrivate{Buffer: b.Private},
	}.Execute(c)
	if err != nil {
		return nil, fmt.Errorf("the TPM refused the sealed secret: %w", err)
	}
	defer func() { _, _ = tpm2.FlushContext{FlushHandle: loaded.ObjectHandle}.Execute(c) }() // disconnecting frees it too

	satisfy := func(t transport.TPM, session tpm2.TPMISHPolicy, _ tpm2.TPM2BNonce) error {
		_, err := tpm2.PolicyPCR{PolicySession: session, Pcrs: bootPCRs}.Execute(t)
		if err == nil && b.PIN {
			_, err = tpm2.PolicyAuthValue{PolicySession: session}.Execute(t)
		}
		return err
	}
	var opened *tpm2.UnsealResponse
	for range pcrRetries {
		session := tpm2.Policy(tpm2.TPMAlgSHA256, 16, satisfy, tpm2.Auth(auth), tpm2.Salted(c.salt, c.saltPublic), encryptReply)
		opened, err = tpm2.Unseal{ItemHandle: tpm2.AuthHandle{Handle: loaded.ObjectHandle, Name: loaded.Name, Auth: session}}.Execute(c)
		if !errors.Is(err, tpm2.TPMRCPCRChanged) {
			break
		}
	}
	switch {
	case errors.Is(err, tpm2.TPMRCPolicyFail):
		return nil, ErrOtherBoot
	case errors.Is(err, tpm2.TPMRCAuthFail):
		return nil, ErrWrongPIN
	case errors.Is(err, tpm2.TPMRCLockout):
		return nil, ErrPINLocked
	case err != nil:
		return nil, fmt.Errorf("the TPM failed to unseal: %w", err)
	}
	return opened.OutData.Buffer, nil
}
