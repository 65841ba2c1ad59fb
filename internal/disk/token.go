// Package disk seals a disk's passphrase to enrolments and to one boot chain,
// and opens it again. The daemon and the early-boot agent both use it. It
// never touches a disk: internal/luks stores what it makes.
package disk

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"keyprint/internal/lockbox"
	"keyprint/internal/pipeline"
	"keyprint/internal/record"
	"keyprint/internal/secret"
	"keyprint/sensors"
	"keyprint/sensors/fprint"
	"keyprint/tpm"
)

const (
	format  = 1
	purpose = "disk"
)

// ErrDamaged means that the bytes are not a token that this release made.
var ErrDamaged = errors.New("the keyprint token is damaged")

// A Token is one way into a disk. docs/format.md has the format.
type Token struct {
	Format int            `cbor:"1,keyasint"`
	Secret tpm.BootSecret `cbor:"2,keyasint"`
	// Contents is encrypted under Secret's key.
	Contents []byte `cbor:"3,keyasint"`
}

// Rules say what opens the disk. They travel in the token because the
// initramfs holds no configuration.
type Rules struct {
	// Need is how many different factors must match.
	Need         int     `cbor:"1,keyasint"`
	Routes       []Route `cbor:"2,keyasint"`
	AllowVirtual bool    `cbor:"3,keyasint"`
}

// A Route is what suffices on one sensor.
type Route struct {
	_                    struct{} `cbor:",toarray"`
	SensorKind, SensorID string
	Ways                 []pipeline.Way
}

func (r Route) sensor() sensors.Info {
	return sensors.Info{Kind: sensors.Kind(r.SensorKind), ID: r.SensorID}
}

// sensors lists every device that a route uses.
func (r Rules) sensors() (all []sensors.Info) {
	for _, route := range r.Routes {
		all = append(all, route.sensor().Members()...)
	}
	return all
}

// Readers reports whether a route needs libfprint.
func (r Rules) Readers() bool {
	return slices.ContainsFunc(r.sensors(), func(s sensors.Info) bool { return fprint.Owns(s.ID) })
}

// alone reports whether an enrolment passes with no other trait beside it.
func (r Rules) alone(m record.Meta) bool {
	return slices.ContainsFunc(r.Routes, func(route Route) bool {
		return route.SensorID == m.SensorID && slices.ContainsFunc(route.Ways, func(w pipeline.Way) bool { return slices.Equal(w.Traits(), []string{m.Trait}) })
	})
}

type contents struct {
	Rules   Rules          `cbor:"1,keyasint"`
	Records [][]byte       `cbor:"2,keyasint"`
	Boxes   []*lockbox.Box `cbor:"3,keyasint"`
}

// A Sealing is what a token is made from.
type Sealing struct {
	Rules Rules
	// Records keep their helper data, since a second set from one person would leak more.
	Records []*record.Open
	Place   tpm.Place
	PCRs    tpm.PCRs
	PIN     *secret.Bytes
}

// Seal returns a token and the random passphrase that it guards, which the caller wipes.
func Seal(ctx context.Context, chip *tpm.Chip, s Sealing) (*Token, *secret.Bytes, error) {
	sealed, key, err := chip.SealToBoot(ctx, s.Place, s.PCRs, s.PIN)
	if err != nil {
		return nil, nil, err
	}
	defer key.Wipe()
	// Text, because password prompts carry no NUL. It has 260 bits.
	passphrase := secret.Take([]byte(rand.Text() + rand.Text()))
	plain, err := s.encode(key.Expose(), passphrase)
	if err != nil {
		passphrase.Wipe()
		return nil, nil, err
	}
	return &Token{format, *sealed, record.MasterKey(key.Expose()).Encrypt(plain, []byte(purpose))}, passphrase, nil
}

func (s Sealing) encode(key record.MasterKey, passphrase *secret.Bytes) ([]byte, error) {
	c := contents{Rules: s.Rules}
	// The keys then enforce what the rules say: a face that passes only with a palm opens no box alone.
	holders := map[int][]record.Meta{}
	for _, rec := range s.Records {
		sealed, err := rec.Seal(key)
		if err != nil {
			return nil, err
		}
		c.Records = append(c.Records, sealed.Bytes())
		need := s.Rules.Need
		if need == 1 && !s.Rules.alone(rec.Meta) {
			need = 2
		}
		holders[need] = append(holders[need], rec.Meta)
	}
	for need, metas := range holders {
		// A lone enrolment here pairs with one that opens the other box by itself.
		if need > len(pipeline.Factors(metas)) && len(holders) > 1 {
			continue
		}
		box, err := lockbox.Seal(purpose, passphrase, need, metas)
		if err != nil {
			return nil, err
		}
		c.Boxes = append(c.Boxes, box)
	}
	return cbor.Marshal(c)
}

// Bytes returns the stored form.
func (t *Token) Bytes() []byte {
	data, err := cbor.Marshal(t)
	if err != nil {
		panic(err) // it holds only numbers and bytes
	}
	return data
}

// Parse reads the stored form.
func Parse(data []byte) (*Token, error) {
	t := new(Token)
	if err := cbor.Unmarshal(data, t); err != nil || t.Format < format {
		return nil, ErrDamaged
	}
	if t.Format > format {
		return nil, fmt.Errorf("the keyprint token has format %d: upgrade keyprint", t.Format)
	}
	return t, nil
}

// Supersedes reports whether sealing one stored token has revoked another, by taking its place in the TPM.
func Supersedes(newer, older []byte) bool {
	n, err := Parse(newer)
	o, bad := Parse(older)
	return err == nil && (errors.Is(bad, ErrDamaged) || bad == nil && o.Secret.Place == n.Secret.Place)
}

// NeedsPIN reports whether Open needs one.
func (t *Token) NeedsPIN() bool { return t.Secret.PIN }

// Fits reports, without the TPM, whether the token was sealed to those values.
func (t *Token) Fits(pcrs tpm.PCRs) bool { return t.Secret.Fits(pcrs) }
