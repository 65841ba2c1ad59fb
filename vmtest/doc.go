// Package vmtest holds the tests that boot a guest. They need the build tag vm
// and the guest's image: make test-vm sees to both.
package vmtest
