package onnx

/*
#include <malloc.h>

// This must precede Go's threads, since each takes a heap of its own as it starts.
__attribute__((constructor)) static void keyprint_tune_heap(void) {
	// Goroutines move between threads, and every thread's heap would keep the
	// working memory of a network: about 20 MB in all.
	mallopt(M_ARENA_MAX, 1);
	// Overwrite freed blocks, which hold a network's view of a face or a hand.
	mallopt(M_PERTURB, 0xff);
}
*/
import "C"

// trimHeap returns freed memory to the system. Loading makes several passing copies of a network.
func trimHeap() { C.malloc_trim(0) }
