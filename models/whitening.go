package models

import (
	"fmt"
	"sync"

	"keyprint/internal/vec"
)

// A Whitening is a packed vec.Affine that is unpacked when it is first needed.
// It then takes four times the room, until Shrink.
type Whitening struct {
	// Model names its owner, for errors.
	Model    string
	Packed   []byte
	Features int
}

// unpacked holds a function that returns the affine map, for each *Whitening in use.
var unpacked sync.Map

// Get returns the map, which stays valid for its caller.
func (w *Whitening) Get() (vec.Affine, error) {
	get, ok := unpacked.Load(w)
	if !ok {
		get, _ = unpacked.LoadOrStore(w, sync.OnceValues(w.unpack))
	}
	return get.(func() (vec.Affine, error))()
}

func (w *Whitening) unpack() (vec.Affine, error) {
	a, err := vec.UnpackAffine(w.Packed)
	if err == nil && a.Weights.Cols != w.Features {
		err = fmt.Errorf("it takes %d features, not %d", a.Weights.Cols, w.Features)
	}
	if err != nil {
		return vec.Affine{}, fmt.Errorf("the %s model's whitening is unusable: %w", w.Model, err)
	}
	return a, nil
}

// Shrink lets go of every unpacked whitening.
func Shrink() { unpacked.Clear() }
