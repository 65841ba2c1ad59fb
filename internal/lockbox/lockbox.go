// Package lockbox encrypts a secret to enrolments, with no sample at hand, so
// that matches on k of their n factors open it. docs/format.md has the format.
package lockbox

import (
	"bytes"
	"crypto/ecdh"
	"crypto/hpke"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/protect/shares"
)

// padding hides a password's length.
const padding = 64

// ErrShut means that the matches are too few, or of other enrolments.
var ErrShut = errors.New("these enrolments do not open it")

// A Box holds one secret.
type Box struct {
	Need    int     `cbor:"1,keyasint"`
	Factors int     `cbor:"2,keyasint"`
	Shares  []share `cbor:"3,keyasint"`
	Text    []byte  `cbor:"4,keyasint"`
}

// A share is one factor's, encrypted to one enrolment.
type share struct {
	_         struct{} `cbor:",toarray"`
	PublicKey []byte
	Factor    int
	Sealed    []byte
}

func info(purpose string) []byte { return []byte("keyprint/1 box " + purpose) }

// Seal makes a box that opens only for the same purpose.
func Seal(purpose string, plain *secret.Bytes, need int, enrolments []record.Meta) (*Box, error) {
	factors := pipeline.Factors(enrolments)
	key := secret.Random(record.KeySize)
	defer key.Wipe()
	parts, err := shares.Split(key.Expose(), need, len(factors), rand.Reader)
	if err != nil {
		return nil, err
	}
	defer wipe(parts)

	padded := secret.New((len(plain.Expose())/padding + 1) * padding)
	defer padded.Wipe()
	padded.Expose()[copy(padded.Expose(), plain.Expose())] = 0x80
	b := &Box{Need: need, Factors: len(factors), Text: record.MasterKey(key.Expose()).Encrypt(padded.Expose(), info(purpose))}
	for _, meta := range enrolments {
		public, err := hpke.DHKEM(ecdh.X25519()).NewPublicKey(meta.PublicKey)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", meta.ID(), err)
		}
		s := share{PublicKey: meta.PublicKey, Factor: slices.Index(factors, pipeline.Factor(meta))}
		if s.Sealed, err = hpke.Seal(public, hpke.HKDFSHA256(), hpke.AES256GCM(), info(purpose), parts[s.Factor]); err != nil {
			return nil, err
		}
		b.Shares = append(b.Shares, s)
	}
	return b, nil
}

// Open returns the secret, which the caller wipes, or ErrShut.
func (b *Box) Open(purpose string, matches pipeline.Matches) (*secret.Bytes, error) {
	parts := make([][]byte, min(max(b.Factors, 0), shares.Max))
	defer wipe(parts)
	for _, m := range matches {
		i := slices.IndexFunc(b.Shares, func(s share) bool { return bytes.Equal(s.PublicKey, m.Meta.PublicKey) })
		if i < 0 || b.Shares[i].Factor < 0 || b.Shares[i].Factor >= len(parts) {
			continue
		}
		if part, err := hpke.Open(m.Key.Private(), hpke.HKDFSHA256(), hpke.AES256GCM(), info(purpose), b.Shares[i].Sealed); err == nil {
			parts[b.Shares[i].Factor] = part
		}
	}
	key, err := shares.Join(parts, b.Need)
	if err != nil {
		return nil, ErrShut
	}
	defer clear(key)
	padded, err := record.MasterKey(key).Decrypt(b.Text, info(purpose))
	defer padded.Wipe()
	end := bytes.LastIndexByte(padded.Expose(), 0x80)
	if err != nil || end < 0 {
		return nil, ErrShut
	}
	return secret.Take(padded.Expose()[:end]), nil
}

func wipe(parts [][]byte) {
	for _, part := range parts {
		clear(part)
	}
}
