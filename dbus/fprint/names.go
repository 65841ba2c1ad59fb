package fprint

import (
	"slices"
	"strconv"
)

const anyFinger = "any"

// fingerNames are all that clients can show, the likeliest first.
var fingerNames = []string{
	"right-index-finger", "left-index-finger", "right-thumb", "left-thumb", "right-middle-finger",
	"left-middle-finger", "right-ring-finger", "left-ring-finger", "right-little-finger", "left-little-finger",
}

// label returns the enrolment that each finger's name stands for. One that is
// named after a finger has that name. One that is numbered n takes the nth if
// it can, so that it keeps it when others go. The rest fill up from the end.
func label(enrolments []string) map[string]string {
	labels := map[string]string{}
	take := func(finger, enrolment string) bool {
		if labels[finger] != "" {
			return false
		}
		labels[finger] = enrolment
		return true
	}
	rest := slices.DeleteFunc(slices.Sorted(slices.Values(enrolments)), func(name string) bool {
		return slices.Contains(fingerNames, name) && take(name, name)
	})
	rest = slices.DeleteFunc(rest, func(name string) bool {
		n, err := strconv.Atoi(name)
		return err == nil && n >= 1 && n <= len(fingerNames) && take(fingerNames[n-1], name)
	})
	for _, finger := range slices.Backward(fingerNames) {
		if len(rest) > 0 && take(finger, rest[0]) {
			rest = rest[1:]
		}
	}
	return labels
}
