package testenv

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

// Is ends the test unless err is, or wraps, want.
func Is(tb testing.TB, err, want error) {
	tb.Helper()
	if !errors.Is(err, want) {
		tb.Fatalf("got the error %v, want %v", err, want)
	}
}

// Says ends the test unless err's text holds each phrase.
func Says(tb testing.TB, err error, phrases ...string) {
	tb.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			tb.Fatalf("got the error %v, want one that says %q", err, phrase)
		}
	}
}

// Equal ends the test unless got is want.
func Equal[T comparable](tb testing.TB, what string, got, want T) {
	tb.Helper()
	if got != want {
		tb.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

// Eventually waits for something that has no other way to announce itself.
// Its limit only keeps a broken test from hanging.
func Eventually(tb testing.TB, what string, happened func() bool) {
	tb.Helper()
	for start := time.Now(); !happened(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > 30*time.Second {
			tb.Fatal("it never happened that " + what)
		}
	}
}

// Times returns how often a stress test repeats: seldom in CI, and often under make stress.
func Times(quick, long int) int {
	if os.Getenv("KEYPRINT_STRESS") != "" {
		return long
	}
	return quick
}
