package cnn

import (
	"testing"

	"keyprint/internal/testenv"
)

func TestFeaturesGetThePapersGrayCode(t *testing.T) {
	values := []float32{-2, -limit, -0.5, 0, 0.5, limit, 2}
	bits, code := make([]float32, 2*len(values)), ""
	quantise(bits, values)
	for _, b := range bits {
		code += map[bool]string{false: "0", true: "1"}[b > 0]
	}
	testenv.Equal(t, "code", code, "00"+"00"+"01"+"01"+"11"+"11"+"10")
}
