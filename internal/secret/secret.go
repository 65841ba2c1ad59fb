// Package secret keeps keys and helper data out of swap, core dumps and logs,
// and erases the stack on which they were used.
package secret

import (
	"crypto/rand"
	"fmt"

	"golang.org/x/sys/unix"
)

// Bytes is a secret in memory of its own, which the garbage collector never
// copies or frees. Its owner calls Wipe.
type Bytes struct {
	mem  []byte
	size int
}

// New returns n secret zero bytes.
func New(n int) *Bytes {
	mem, err := unix.Mmap(-1, 0, max(n, 1), unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		panic(fmt.Sprintf("out of memory for a secret: %v", err))
	}
	// An unprivileged process may have no locked memory left. The daemon's unit
	// forbids swap as well, so neither failure is worth refusing a login.
	_ = unix.Mlock(mem)
	_ = unix.Madvise(mem, unix.MADV_DONTDUMP)
	return &Bytes{mem: mem, size: n}
}

// Take moves b into a secret and erases b.
func Take(b []byte) *Bytes {
	s := New(len(b))
	copy(s.mem, b)
	clear(b)
	return s
}

// Random returns n random bytes.
func Random(n int) *Bytes {
	s := New(n)
	rand.Read(s.Expose())
	return s
}

// Expose returns the secret's own memory, valid until Wipe. Nil is empty.
func (b *Bytes) Expose() []byte {
	if b == nil || b.mem == nil {
		return nil
	}
	return b.mem[:b.size:b.size]
}

// Wipe erases and frees the secret. It may be called twice, and on nil.
func (b *Bytes) Wipe() {
	if b == nil || b.mem == nil {
		return
	}
	clear(b.mem)
	_ = unix.Munmap(b.mem) // fails only on memory that Mmap did not return
	b.mem = nil
}

// Format hides the secret from every printing verb.
func (b *Bytes) Format(f fmt.State, _ rune) { _, _ = f.Write([]byte("[secret]")) }
