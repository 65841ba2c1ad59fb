// Package load holds no code. Its tests put the daemon under many requests,
// callers and users, in a process of their own so that they can count its
// memory, goroutines and descriptors.
package load
