package config

import (
	"fmt"
	"strings"
)

// A KeyStore is where the master key lies.
type KeyStore struct{ file bool }

// The key stores.
var (
	TPM     = KeyStore{}
	KeyFile = KeyStore{file: true}
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (k *KeyStore) UnmarshalText(text []byte) error {
	return choose(k, text, `"tpm" or "file"`, map[string]KeyStore{"tpm": TPM, "file": KeyFile})
}

// A Cell says whether evidence suffices for an action. It is a struct so that
// the decoder cannot fill it from a number.
type Cell struct{ value int }

// The cells.
var (
	No  = Cell{0}
	Yes = Cell{1}
	// Hand means yes, if an open hand is raised beside the face.
	Hand = Cell{2}
	// PIN means yes, for a disk that also asks for a PIN.
	PIN = Cell{3}
)

// UnmarshalText implements encoding.TextUnmarshaler.
func (c *Cell) UnmarshalText(text []byte) error {
	return choose(c, text, `"yes", "no", "hand" or "pin"`, map[string]Cell{"pin": PIN, "hand": Hand, "yes": Yes, "true": Yes, "no": No, "false": No})
}

func choose[T any](dst *T, text []byte, want string, values map[string]T) error {
	value, ok := values[strings.ToLower(strings.TrimSpace(string(text)))]
	if !ok {
		return fmt.Errorf("%q should be %s", text, want)
	}
	*dst = value
	return nil
}
