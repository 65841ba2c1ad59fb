// Package shares splits a secret so that any k of n shares give it back and
// fewer tell nothing. The shares are the parity shards of a Reed-Solomon code
// over the secret and k-1 random shards.
package shares

import (
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/reedsolomon"
)

// Max is the most shares that a secret may have.
const Max = 64

// The matrix is named, since stored shares must outlast any change of default.
func code(k, n int) (reedsolomon.Encoder, error) {
	if k < 1 || k > n || n > Max {
		return nil, fmt.Errorf("there is no way to need %d of %d shares", k, n)
	}
	return reedsolomon.New(k, n, reedsolomon.WithCauchyMatrix())
}

// Split returns n shares, each as long as the secret. The caller wipes them.
func Split(secret []byte, k, n int, rand io.Reader) ([][]byte, error) {
	rs, err := code(k, n)
	if err != nil {
		return nil, err
	}
	shards := slices.Collect(slices.Chunk(make([]byte, (k+n)*len(secret)), max(len(secret), 1)))
	if len(shards) == 0 {
		return nil, fmt.Errorf("the secret is empty")
	}
	defer wipe(shards[:k])
	copy(shards[0], secret)
	for _, shard := range shards[1:k] {
		if _, err := io.ReadFull(rand, shard); err != nil {
			return nil, err
		}
	}
	return shards[k:], rs.Encode(shards)
}

// Join takes all n shares in order, with nil for those that are missing.
func Join(shares [][]byte, k int) ([]byte, error) {
	rs, err := code(k, len(shares))
	if err != nil {
		return nil, err
	}
	shards := append(make([][]byte, k), shares...)
	if err := rs.ReconstructData(shards); err != nil {
		return nil, fmt.Errorf("it takes %d shares: %w", k, err)
	}
	wipe(shards[1:k])
	return shards[0], nil
}

func wipe(shards [][]byte) {
	for _, shard := range shards {
		clear(shard)
	}
}
