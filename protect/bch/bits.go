package bch

import (
	"fmt"
	"math/bits"
)

func words(n int) int { return (n + 63) / 64 }

func bit(b []byte, i int) byte { return b[i/8] >> (i % 8) & 1 }

func xorBit(b []byte, i int, v byte) { b[i/8] ^= v << (i % 8) }

func wordBit(w []uint64, i int) uint64 { return w[uint(i)/64] >> (uint(i) % 64) & 1 }

func mustHold(b []byte, n int) {
	if len(b) != (n+7)/8 {
		panic(fmt.Sprintf("bch: %d bytes given for %d bits", len(b), n))
	}
}

func parity(b []byte) byte {
	var sum byte
	for _, x := range b {
		sum ^= x
	}
	return byte(bits.OnesCount8(sum) & 1)
}

// xorIf adds src to dst if b is 1, with no branch on b.
func xorIf(dst, src []uint64, b uint64) {
	src = src[:len(dst)]
	for i := range dst {
		dst[i] ^= src[i] & -b
	}
}

func xor4(dst, a, b, c, d []uint64) {
	a, b, c, d = a[:len(dst)], b[:len(dst)], c[:len(dst)], d[:len(dst)]
	for i := range dst {
		dst[i] = a[i] ^ b[i] ^ c[i] ^ d[i]
	}
}

// multiply sets the binary polynomial p to p·factor, which must fit.
func multiply(p []uint64, factor uint32) {
	for i := len(p) - 1; i >= 0; i-- {
		var sum uint64
		for f := factor; f != 0; f &= f - 1 {
			shift := bits.TrailingZeros32(f)
			sum ^= p[i] << shift
			if i > 0 {
				sum ^= p[i-1] >> (64 - shift)
			}
		}
		p[i] = sum
	}
}

// transpose flips a 64×64 bit matrix about its diagonal, by swapping ever
// smaller blocks.
func transpose(m *[64]uint64) {
	mask := uint64(1<<32 - 1)
	for size := uint(32); size > 0; size, mask = size/2, mask^mask<<(size/2) {
		for i := uint(0); i < 64; i = (i + size + 1) &^ size {
			swap := (m[i]>>(size&63) ^ m[(i+size)&63]) & mask
			m[i] ^= swap << (size & 63)
			m[(i+size)&63] ^= swap
		}
	}
}
