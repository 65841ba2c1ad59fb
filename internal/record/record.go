// Package record is the stored form of one enrolment, as docs/format.md
// specifies it. It encrypts and decrypts, and does no I/O.
package record

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"keyprint/internal/secret"
)

const (
	magic   = "KPR"
	version = 1

	// KeySize is the length of master keys, record keys and enrolment secrets.
	KeySize = 32
	// MaxSize keeps a record, in base64, well inside the 11 KB that a default
	// LUKS2 header has free for tokens.
	MaxSize = 4096

	gcmOverhead = 12 + 16
	headerSize  = len(magic) + 1
	wrapSize    = len(KeyID{}) + KeySize + gcmOverhead
	metaStart   = headerSize + wrapSize + 2
)

var (
	// ErrDamaged means that the bytes are not those that were written.
	ErrDamaged = errors.New("the record is damaged")
	// ErrNewer means that a later release wrote the record.
	ErrNewer = errors.New("the record has a newer format")
)

// Meta is the part of a record that can be read without a key. It is known
// to be genuine only once the record has been unsealed.
type Meta struct {
	User       string `cbor:"1,keyasint"`
	UID        uint32 `cbor:"2,keyasint"`
	Trait      string `cbor:"3,keyasint"`
	Name       string `cbor:"4,keyasint"`
	Model      string `cbor:"5,keyasint"`
	Scheme     string `cbor:"6,keyasint"`
	SensorKind string `cbor:"7,keyasint"`
	SensorID   string `cbor:"8,keyasint"`
	Created    int64  `cbor:"9,keyasint"` // Unix time in seconds
	PublicKey  []byte `cbor:"10,keyasint"`
	Samples    int    `cbor:"11,keyasint"` // how many the template averages
	Infrared   bool   `cbor:"12,keyasint,omitempty"`
	// Gated means that a matcher's verdict hands the key over, and the sample is no part of it.
	Gated bool `cbor:"13,keyasint,omitempty"`
}

// ID names the enrolment among those of its user, such as "palm.left".
func (m Meta) ID() string { return m.Trait + "." + m.Name }

// An Open record is as sensitive as the biometric itself. Its owner calls Wipe.
type Open struct {
	Meta
	// Secret and the message that Helper hides derive the enrolment's keys.
	Secret, Helper *secret.Bytes
}

// Wipe erases the record's secrets.
func (o *Open) Wipe() {
	o.Secret.Wipe()
	o.Helper.Wipe()
}

// A Sealed record may be written to disk.
type Sealed struct {
	Meta
	// KeyID names the master key that opens the record.
	KeyID KeyID

	wrappedKey, meta, body []byte
}

// Seal encrypts the record under a key of its own, which master wraps.
func (o *Open) Seal(master MasterKey) (*Sealed, error) {
	meta, err := cbor.Marshal(o.Meta)
	if err != nil {
		return nil, err
	}
	key := secret.Random(KeySize)
	defer key.Wipe()
	plain := secret.Take(slices.Concat(o.Secret.Expose(), o.Helper.Expose()))
	defer plain.Wipe()

	s := &Sealed{Meta: o.Meta, meta: meta}
	s.body = gcm(key.Expose()).Seal(nil, nil, plain.Expose(), s.authenticated())
	s.wrap(key, master)
	if size := len(s.Bytes()); size > MaxSize {
		return nil, fmt.Errorf("the record would take %d bytes; the limit is %d", size, MaxSize)
	}
	return s, nil
}

// Unseal decrypts the record and proves its Meta genuine, or returns ErrDamaged.
func (s *Sealed) Unseal(master MasterKey) (*Open, error) {
	key, err := s.unwrap(master)
	if err != nil {
		return nil, err
	}
	defer key.Wipe()
	plain, err := gcm(key.Expose()).Open(nil, nil, s.body, s.authenticated())
	if err != nil {
		return nil, ErrDamaged
	}
	return &Open{Meta: s.Meta, Secret: secret.Take(plain[:KeySize]), Helper: secret.Take(plain[KeySize:])}, nil
}

// Rewrap moves the record to another master key without decrypting its helper data.
func (s *Sealed) Rewrap(from, to MasterKey) error {
	key, err := s.unwrap(from)
	if err != nil {
		return err
	}
	defer key.Wipe()
	s.wrap(key, to)
	return nil
}

func (s *Sealed) wrap(key *secret.Bytes, master MasterKey) {
	s.KeyID = master.ID()
	s.wrappedKey = master.Encrypt(key.Expose(), s.authenticated())
}

func (s *Sealed) unwrap(master MasterKey) (*secret.Bytes, error) {
	if s.KeyID != master.ID() {
		return nil, ErrDamaged
	}
	return master.Decrypt(s.wrappedKey, s.authenticated())
}

func (s *Sealed) authenticated() []byte {
	return slices.Concat([]byte(magic), []byte{version}, s.meta)
}

// Bytes returns the stored form.
func (s *Sealed) Bytes() []byte {
	b := slices.Concat([]byte(magic), []byte{version}, s.KeyID[:], s.wrappedKey)
	b = binary.BigEndian.AppendUint16(b, uint16(len(s.meta)))
	b = slices.Concat(b, s.meta, s.body)
	return binary.BigEndian.AppendUint32(b, crc32.ChecksumIEEE(b))
}

// Parse reads the stored form. The error is ErrDamaged or ErrNewer.
func Parse(b []byte) (*Sealed, error) {
	if len(b) < headerSize+crc32.Size || !bytes.HasPrefix(b, []byte(magic)) {
		return nil, ErrDamaged
	}
	b, sum := b[:len(b)-crc32.Size], b[len(b)-crc32.Size:]
	if crc32.ChecksumIEEE(b) != binary.BigEndian.Uint32(sum) {
		return nil, ErrDamaged
	}
	if b[len(magic)] > version {
		return nil, ErrNewer
	}
	if b[len(magic)] != version || len(b) < metaStart {
		return nil, ErrDamaged
	}
	metaEnd := metaStart + int(binary.BigEndian.Uint16(b[metaStart-2:]))
	if len(b) < metaEnd+KeySize+gcmOverhead {
		return nil, ErrDamaged
	}
	s := &Sealed{meta: b[metaStart:metaEnd], body: b[metaEnd:]}
	n := copy(s.KeyID[:], b[headerSize:])
	s.wrappedKey = b[headerSize+n : headerSize+wrapSize]
	if err := cbor.Unmarshal(s.meta, &s.Meta); err != nil {
		return nil, ErrDamaged
	}
	return s, nil
}

// gcm returns AES-256-GCM that puts a random nonce before each ciphertext.
func gcm(key []byte) cipher.AEAD {
	block, err := aes.NewCipher(key)
	if err != nil {
		panic(err) // every key here has KeySize bytes
	}
	aead, err := cipher.NewGCMWithRandomNonce(block)
	if err != nil {
		panic(err)
	}
	return aead
}
