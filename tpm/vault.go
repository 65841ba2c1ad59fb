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
	Auth   string         `json:"auth"`
	// SaltKey pins the TPM, so that nothing on its wire can pose as it.
	SaltKey []byte `json:"salt_key"`
}

// Read returns the vault's bytes, or ErrEmpty. It takes two TPM commands, and
// one more on a new connection.
func (v *Vault) Read(ctx context.Context) (*secret.Bytes, error) {
	var data *secret.Bytes
	err := v.Chip.run(ctx, v.onIndex(func(c *conn, x index) (err error) {
		data, err = x.read(c)
		return err
	}), func() { data.Wipe() })
	if err != nil {
		return nil, err
	}
	return data, nil
}

// Write overwrites part of the vault. If ctx ends first, it may still happen.
func (v *Vault) Write(ctx context.Context, offset int, data []byte) error {
	return v.Chip.runOn(ctx, data, func(c *conn, data []byte) error {
		return v.onIndex(func(c *conn, x index) error { return x.write(c, true, offset, data) })(c)
	})
}

// Create makes the vault after Read returned ErrEmpty, and fills it.
func (v *Vault) Create(ctx context.Context, data []byte) error {
	return v.Chip.runOn(ctx, data, func(c *conn, data []byte) error {
		// An index that a crash left unwritten is used, because NV space is scarce.
		exists := false
		x, err := v.load(c)
		if err == nil {
			exists, _, err = x.state(c)
		}
		if !exists && (err == nil || errors.Is(err, ErrEmpty)) {
			x, err = v.define(c)
		}
		if err != nil {
			return err
		}
		return x.write(c, false, 0, data)
	})
}

// Destroy frees the index, if there is one.
func (v *Vault) Destroy(ctx context.Context) error {
	err := v.Chip.run(ctx, v.onIndex(func(c *conn, x index) error { return x.undefine(c) }), nil)
	if errors.Is(err, ErrEmpty) {
		return nil
	}
	return err
}

func (v *Vault) onIndex(job func(*conn, index) error) func(*conn) error {
	return func(c *conn) error {
		x, err := v.load(c)
		if err != nil {
			return err
		}
		return job(c, x)
	}
}

func (v *Vault) define(c *conn) (x index, err error) {
	x = index{auth: rand.Text(), size: v.Size}
	for taken := true; taken; {
		x.handle = tpm2.TPMHandle(firstIndex + mathrand.IntN(indexCount))
		if taken, _, err = x.state(c); err != nil {
			return x, err
		}
	}
	// The anchor comes first, so that no crash leaves an index that nothing names.
	text, err := json.Marshal(anchor{Format: 1, Index: x.handle, Auth: x.auth, SaltKey: c.saltName})
	if err != nil {
		return x, err
	}
	if err := durable.WriteFile(v.Anchor, text, 0o600); err != nil {
		return x, err
	}
	return x, x.define(c)
}

func (v *Vault) load(c *conn) (index, error) {
	text, err := os.ReadFile(v.Anchor)
	if errors.Is(err, fs.ErrNotExist) {
		return index{}, ErrEmpty
	}
	if err != nil {
		return index{}, err
	}
	var a anchor
	if err := json.Unmarshal(text, &a); err != nil || a.Format != 1 {
		return index{}, fmt.Errorf("%s is damaged: restore it, or delete it and enrol again", v.Anchor)
	}
	if !bytes.Equal(a.SaltKey, c.saltName) {
		return index{}, ErrEmpty
	}
	return index{a.Index, a.Auth, v.Size}, nil
}
