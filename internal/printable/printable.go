// Package printable makes untrusted text safe for a terminal, a log or the bus.
package printable

import (
	"strings"
	"unicode"
)

// String replaces control characters, line breaks, direction overrides and
// invalid UTF-8 with U+FFFD.
func String(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, s)
}
