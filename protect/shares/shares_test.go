package shares

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestAnyKSharesJoinAndFewerDoNot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.SliceOfN(rapid.Byte(), 1, 40).Draw(t, "secret")
		n := rapid.IntRange(1, 8).Draw(t, "n")
		k := rapid.IntRange(1, n).Draw(t, "k")
		all, err := Split(secret, k, n, rand.Reader)
		if err != nil {
			t.Fatal(err)
		}
		held, count := make([][]byte, n), 0
		for i := range held {
			if rapid.Bool().Draw(t, "held") {
				held[i], count = all[i], count+1
			}
		}
		got, err := Join(held, k)
		if (count >= k) != (err == nil) || err == nil && !bytes.Equal(got, secret) {
			t.Fatalf("%d of %d, needing %d: got %x and %v", count, n, k, got, err)
		}
	})
}

// Over all the random shards, any two shares of three needed take every value once.
func TestTooFewSharesFitEverySecretAlike(t *testing.T) {
	const values = 1 << 16
	random := make([]byte, 2*values)
	for i := range values {
		random[i], random[values+i] = byte(i), byte(i>>8)
	}
	all, err := Split(bytes.Repeat([]byte{42}, values), 3, 4, bytes.NewReader(random))
	if err != nil {
		t.Fatal(err)
	}
	for a := range all {
		for b := range a {
			seen := map[[2]byte]bool{}
			for i := range values {
				seen[[2]byte{all[a][i], all[b][i]}] = true
			}
			if len(seen) != values {
				t.Errorf("shares %d and %d take %d values", a, b, len(seen))
			}
		}
	}
}

// Share i is the sum of shard j over (k+i) XOR j, in GF(256) modulo 0x11d.
func TestStoredSharesKeepTheirMeaning(t *testing.T) {
	all, err := Split([]byte("key"), 2, 3, strings.NewReader("abc"))
	if got := fmt.Sprintf("%x", all); err != nil || got != "[6f6993 6c1263 9fe646]" {
		t.Fatal(got, err)
	}
}
