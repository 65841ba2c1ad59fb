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

// TrimHeap returns freed C memory to the system. Loading makes several passing copies of a network.
func TrimHeap() { C.malloc_trim(0) }
