package softbch

import "keyprint/protect/internal/rotation"

const (
	seedSize = 16
	lanes    = rotation.Lanes
)

type batch = rotation.Batch

func newRotation(seed []byte, n, block int) rotation.Rotation {
	return rotation.New("keyprint softbch 1 rotation", seed, n, block)
}

// sign maps bit 0 to +1 and bit 1 to -1.
func sign(bit byte) float32 { return 1 - 2*float32(bit) }
