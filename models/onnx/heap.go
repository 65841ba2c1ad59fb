package onnx

/*
#include <malloc.h>

// This must precede Go's threads, since each takes a heap of its own as it starts.
__attribute__((constructor)) static void keyprint_tune_heap(void) {
	// Goroutines move between threads, and every thread's heap would keep the
	// working memory of a network: about 20 MB in all.
	mallopt(M_ARENA_MAX, 1);
	// Large tensors go straight back to the system, or two networks that run at
	// once leave 25 MB of holes. The rest stays until the daemon trims it.
	mallopt(M_MMAP_THRESHOLD, 2 << 20);
	mallopt(M_TRIM_THRESHOLD, 16 << 20);
	// Overwrite freed blocks, which hold a network's view of a face or a hand.
	mallopt(M_PERTURB, 0xff);
}
*/
import "C"

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// Trim returns freed C memory to the system, and the runtime's code to the page
// cache. Loading makes several passing copies of a network, and runs 8 MB of
// code that nothing else does.
func Trim() {
	C.malloc_trim(0)
	maps, _ := os.ReadFile("/proc/self/maps") // without it the code just stays
	for line := range strings.Lines(string(maps)) {
		var from, to uintptr
		// Code is never written to, so its pages come back from the file.
		if _, err := fmt.Sscanf(line, "%x-%x r-xp", &from, &to); err == nil && strings.Contains(line, "/"+runtimeName) {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTNEED)
		}
	}
}
