package secret

import (
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"unsafe"
)

// These are Go's allocator's.
const (
	page         = 8 << 10  // bytes
	largestSmall = 32 << 10 // bytes; a larger object has pages of its own
	cachedPages  = 64       // free ones, that a processor may keep
)

var (
	sweeping sync.Mutex
	// filler keeps the compiler from putting an allocation on the stack.
	filler unsafe.Pointer //nolint:unused // it is only written
)

// Sweep erases the copies that libraries have dropped in Go's heap, such as
// expanded keys and bus messages, and returns free memory to the system.
// It can miss some if other goroutines are allocating meanwhile.
func Sweep() {
	sweeping.Lock()
	defer sweeping.Unlock()
	runtime.GC() // a sync.Pool lets go at the second
	// Each processor keeps free pages that are never returned. With one left, they can be used up.
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	debug.FreeOSMemory()
	percent := debug.SetGCPercent(-1)
	for range cachedPages {
		filler = unsafe.Pointer(new([page]byte))
	}
	fillGaps[byte]()
	fillGaps[*byte]() // objects with pointers have pages apart
	debug.SetGCPercent(percent)
	debug.FreeOSMemory()
}

// fillGaps allocates, and so zeroes, each free slot on the pages that live
// objects keep from being returned. A size has none left once the heap grows.
func fillGaps[T any]() {
	var stats runtime.MemStats
	inUse := func() uint64 {
		runtime.ReadMemStats(&stats)
		return stats.HeapInuse
	}
	for n, size := 1, 0; size < largestSmall; n++ {
		n = cap(slices.Grow([]T(nil), n))
		size = n * int(unsafe.Sizeof(*new(T)))
		for before := inUse(); inUse() == before; {
			for range max(page/size, 1) {
				filler = unsafe.Pointer(&make([]T, n)[0])
			}
		}
	}
}
