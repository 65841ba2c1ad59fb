package record

import (
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/hpke"
	"crypto/sha256"
	"slices"

	"keyprint/internal/secret"
)

// A MasterKey wraps the key of every record on one machine, or in one disk's
// token. It is a view of KeySize bytes of secret memory that someone else owns and wipes.
type MasterKey []byte

// A KeyID names a master key and tells nothing of it.
type KeyID [8]byte

// ID returns the key's name.
func (m MasterKey) ID() KeyID { return KeyID(derive(m, "key id")) }

// Encrypt returns a random nonce and the ciphertext, bound to context.
func (m MasterKey) Encrypt(plain, context []byte) []byte {
	return m.aead().Seal(nil, nil, plain, context)
}

// Decrypt undoes Encrypt, or returns ErrDamaged. The caller wipes the result.
func (m MasterKey) Decrypt(sealed, context []byte) (*secret.Bytes, error) {
	plain, err := m.aead().Open(nil, nil, sealed, context)
	if err != nil {
		return nil, ErrDamaged
	}
	return secret.Take(plain), nil
}

func (m MasterKey) aead() cipher.AEAD {
	key := derive(m, "wrap")
	defer clear(key)
	return gcm(key)
}

// A Key is what a matching sample gives back. Its owner calls Wipe.
type Key struct{ seed *secret.Bytes }

// Key derives the enrolment's key from a message. It is the right one only if
// its public half equals the record's.
func (o *Open) Key(message []byte) *Key {
	material := slices.Concat(o.Secret.Expose(), message)
	defer clear(material)
	return &Key{seed: secret.Take(derive(material, "enrolment"))}
}

// Private returns the key that opens whatever was encrypted to Meta.PublicKey.
func (k *Key) Private() (private hpke.PrivateKey) {
	ikm := derive(k.seed.Expose(), "hpke")
	defer clear(ikm)
	var err error
	secret.Do(func() { private, err = hpke.DHKEM(ecdh.X25519()).DeriveKeyPair(ikm) })
	if err != nil {
		panic(err) // any 32 bytes make an X25519 key
	}
	return private
}

// Public returns the public half, as Meta.PublicKey holds it.
func (k *Key) Public() []byte { return k.Private().PublicKey().Bytes() }

// ForPurpose returns a key that tells nothing of the private key, nor of the
// key for any other purpose.
func (k *Key) ForPurpose(purpose string) *secret.Bytes {
	return secret.Take(derive(k.seed.Expose(), "purpose "+purpose))
}

// Wipe erases the key. It may be called on nil.
func (k *Key) Wipe() {
	if k != nil {
		k.seed.Wipe()
	}
}

func derive(material []byte, label string) (key []byte) {
	var err error
	secret.Do(func() { key, err = hkdf.Key(sha256.New, material, nil, "keyprint/1 "+label, KeySize) })
	if err != nil {
		panic(err) // only for lengths beyond 255 hashes
	}
	return key
}
