package fprint

import (
	"strings"
	"testing"
)

// libfprint 1.94.5's virtual drivers cannot send this code.
func TestATouchThatWasTooFastSaysSo(t *testing.T) {
	var p packet
	p.Value = 4
	if text := p.retry().Text; !strings.Contains(text, "too fast") {
		t.Errorf("the hint is %q", text)
	}
}
