// Package luks keeps keyprint's keyslot and token in a LUKS2 header. It reads
// the header itself, since an initramfs may lack cryptsetup, and leaves every
// change to cryptsetup. It never touches a keyslot that it did not make.
package luks

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
)

const (
	tokenType  = "keyprint"
	binarySize = 4096    // of the header's fixed part, which the JSON area follows
	maxSize    = 4 << 20 // of a header, by the specification
	maxSlots   = 32      // keyslots, and tokens too
)

// A Token is keyprint's entry in a header.
type Token struct {
	ID   int    `json:"-"`
	Type string `json:"type"`
	// Keyslots is cryptsetup's own list, which may name only keyslots that exist.
	Keyslots []string `json:"keyslots"`
	// Slot and Iterations are written before the keyslot is made. The random
	// iteration count marks that keyslot as ours, whenever a crash comes.
	Slot       int `json:"slot"`
	Iterations int `json:"iterations"`
	// Sealed is a disk.Token.
	Sealed []byte `json:"sealed"`
	// Live means that the keyslot exists.
	Live bool `json:"-"`
}

// A Header is what keyprint needs of one.
type Header struct {
	UUID string
	// Tokens are keyprint's. After an interrupted change there may be two.
	Tokens []Token

	room        int // unused bytes of the JSON area
	slots, ids  []int
	otherWaysIn int
}

type metadata struct {
	Keyslots map[int]struct {
		Priority *int
		KDF      struct {
			Type       string
			Iterations int
		}
	}
	Digests map[int]struct{ Keyslots, Segments []string }
	Tokens  map[int]json.RawMessage
}

// ReadHeader reads a device's or a file's primary header.
func ReadHeader(device string) (*Header, error) {
	f, err := os.Open(device)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	h, err := parse(f)
	if err != nil {
		return nil, fmt.Errorf("%s %w", device, err)
	}
	return h, nil
}

func parse(r io.Reader) (*Header, error) {
	fixed := make([]byte, binarySize)
	if _, err := io.ReadFull(r, fixed); err != nil || !bytes.HasPrefix(fixed, []byte("LUKS\xba\xbe")) {
		return nil, errors.New("is not a LUKS volume")
	}
	if version := binary.BigEndian.Uint16(fixed[6:]); version != 2 {
		return nil, fmt.Errorf("is LUKS%d, which has no room for tokens: cryptsetup convert --type luks2 upgrades it", version)
	}
	damaged := errors.New("has a damaged LUKS2 header: cryptsetup repair may mend it")
	size := binary.BigEndian.Uint64(fixed[8:])
	if size <= binarySize || size > maxSize {
		return nil, damaged
	}
	area := make([]byte, size-binarySize)
	if _, err := io.ReadFull(r, area); err != nil {
		return nil, damaged
	}
	text, _, _ := bytes.Cut(area, []byte{0})
	var m metadata
	if json.Unmarshal(text, &m) != nil {
		return nil, damaged
	}
	uuid, _, _ := bytes.Cut(fixed[168:208], []byte{0})
	h := &Header{UUID: string(uuid), room: len(area) - len(text), slots: slices.Sorted(maps.Keys(m.Keyslots)), ids: slices.Sorted(maps.Keys(m.Tokens))}

	ours := map[int]bool{}
	for _, id := range h.ids {
		t := Token{ID: id, Slot: -1}
		// A token with a field of the wrong type is still ours to remove.
		if _ = json.Unmarshal(m.Tokens[id], &t); t.Type == tokenType {
			kdf := m.Keyslots[t.Slot].KDF
			t.Live = kdf.Type == "pbkdf2" && kdf.Iterations == t.Iterations
			ours[t.Slot] = ours[t.Slot] || t.Live
			h.Tokens = append(h.Tokens, t)
		}
	}
	for slot, k := range m.Keyslots {
		if ignored := k.Priority != nil && *k.Priority == 0; !ours[slot] && !ignored && m.opensData(slot) {
			h.otherWaysIn++
		}
	}
	return h, nil
}

// opensData is false for an unbound keyslot, which holds some other key.
func (m metadata) opensData(slot int) bool {
	for _, digest := range m.Digests {
		if len(digest.Segments) > 0 && slices.Contains(digest.Keyslots, strconv.Itoa(slot)) {
			return true
		}
	}
	return false
}

// RequireOtherWayIn refuses unless a keyslot that is not keyprint's opens the volume.
func (h *Header) RequireOtherWayIn() error {
	if h.otherWaysIn == 0 {
		return errors.New("keyprint's is the only keyslot of " + h.UUID + ", so nothing was changed: add a passphrase with cryptsetup luksAddKey")
	}
	return nil
}

// free returns the lowest number that is not in a sorted list.
func free(used []int) int {
	n := 0
	for slices.Contains(used, n) {
		n++
	}
	return n
}
