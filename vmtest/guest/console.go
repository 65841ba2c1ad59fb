package guest

import (
	"io"
	"net"
	"regexp"
	"sync"
	"testing"
	"time"

	"keyprint/internal/testenv"
)

// A Console is a guest's serial port: the firmware, the boot loader, the
// initramfs and then a login prompt.
type Console struct {
	tb           testing.TB
	conn         net.Conn
	more, closed chan struct{}

	mu       sync.Mutex
	text     []byte
	expected int // how much of text Expect has passed
}

// newConsole reads until QEMU ends, since a guest stalls on a full port.
func newConsole(tb testing.TB, conn net.Conn) *Console {
	c := &Console{tb: tb, conn: conn, more: make(chan struct{}, 1), closed: make(chan struct{})}
	go func() {
		defer close(c.closed)
		defer conn.Close()
		chunk := make([]byte, 4096)
		for {
			n, err := conn.Read(chunk)
			if err != nil {
				return
			}
			c.mu.Lock()
			c.text = append(c.text, chunk[:n]...)
			c.mu.Unlock()
			select {
			case c.more <- struct{}{}:
			default:
			}
		}
	}()
	return c
}

// Expect waits for a regular expression, and returns the output from the end
// of the last match to the end of this one.
func (c *Console) Expect(pattern string) string {
	c.tb.Helper()
	re, timeout := regexp.MustCompile(pattern), time.After(limit)
	for ended := false; ; {
		rest := c.Text()[c.expected:]
		if match := re.FindStringIndex(rest); match != nil {
			c.expected += match[1]
			return rest[:match[1]]
		}
		if ended {
			c.tb.Fatalf("the console never showed %q", pattern)
		}
		select {
		case <-c.more:
		case <-c.closed:
			ended = true
		case <-timeout:
			ended = true
		}
	}
}

// Type types a line and presses Enter.
func (c *Console) Type(line string) {
	c.tb.Helper()
	_, err := io.WriteString(c.conn, line+"\r")
	testenv.Must(c.tb, err)
}

// Text returns all the output so far.
func (c *Console) Text() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return string(c.text)
}

var escapes = regexp.MustCompile(`\x1b\[[0-9;=?]*[A-Za-z]|[\x1b\r]`)

func (c *Console) tail() string {
	text := escapes.ReplaceAllString(c.Text(), "")
	return text[max(0, len(text)-4000):]
}

func (c *Console) waitClosed() {
	c.tb.Helper()
	select {
	case <-c.closed:
	case <-time.After(limit):
		c.tb.Fatal("the guest never switched off")
	}
}
