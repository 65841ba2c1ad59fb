package secret

// Bytes of stack. Go moves a stack of which under a quarter is in use, and
// leaves the old one as it was: ballast rules that out. No cipher needs depth.
const ballast, depth = 20 << 10, 24 << 10

// Do runs f and then erases the stack that it used, where hashes and ciphers leave their keys.
//
//go:noinline
func Do(f func()) {
	var held [ballast]byte
	eraseStack() // so that it grows now, with nothing on it
	defer eraseStack()
	f()
	erase(held[:1])
}

//go:noinline
func eraseStack() {
	var below [depth]byte
	erase(below[:])
}

// erase is out of the compiler's sight, which would drop a store that nothing reads.
//
//go:noinline
func erase(b []byte) { clear(b) }
