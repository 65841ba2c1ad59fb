package cli

import (
	"fmt"
	"os"

	"keyprint/internal/api"
)

// A viewfinder draws previews on the terminal's alternate screen, which has no
// scrollback for the terminal to save.
type viewfinder struct{ open bool }

// show draws a mirror image, two pixels to a cell, with the status line below it.
func (v *viewfinder) show(p api.Preview, line *statusLine) {
	var out []byte
	if !v.open {
		line.clear()
		out, v.open = append(out, "\033[?1049h\033[2J"...), true
	}
	// Colours 232 to 255 are a ramp of greys.
	shade := func(i int) int { return 232 + int(p.Grey[i])*24/256 }
	out = append(out, "\033[H\033[?7l"...)
	for width, top := int(p.Width), 0; top+2*width <= len(p.Grey); top += 2 * width {
		for x := width - 1; x >= 0; x-- {
			out = fmt.Appendf(out, "\033[38;5;%d;48;5;%dm▀", shade(top+x), shade(top+width+x))
		}
		out = append(out, "\033[m\r\n"...)
	}
	os.Stderr.Write(append(out, "\033[?7h"...))
	line.show(line.text)
}

func (v *viewfinder) close() {
	if v.open {
		fmt.Fprint(os.Stderr, "\033[2J\033[?1049l")
		v.open = false
	}
}
