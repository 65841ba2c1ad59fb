package helper_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"unicode"
	"unicode/utf8"

	godbus "github.com/godbus/dbus/v5"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/layout"
	"keyprint/internal/sandbox"
	"keyprint/internal/testenv"
	"keyprint/pam/helper"
)

// A module sends one packet, which a short read cuts as a socket would, and keeps what it is told.
type module struct {
	life    context.Context
	packet  []byte
	read    atomic.Bool
	replies []string
}

func (m *module) Read(b []byte) (int, error) {
	if len(m.packet) > 0 && !m.read.Swap(true) {
		return copy(b, m.packet), nil
	}
	<-m.life.Done()
	return 0, io.EOF
}

func (m *module) Write(b []byte) (int, error) {
	m.replies = append(m.replies, string(b))
	return len(b), nil
}

// echo returns a bus whose daemon matches nobody, refuses in the words that it was sent, and notes each password.
func echo(f *testing.F, passwords chan []byte) string {
	dir := layout.Sandbox(testenv.Dir(f))
	bus, err := sandbox.StartBus(context.Background(), dir)
	testenv.Must(f, err)
	f.Cleanup(bus.Stop)
	conn, err := godbus.Connect(dir.Bus())
	testenv.Must(f, err)
	f.Cleanup(func() { conn.Close() })
	refuse := func(text string) *godbus.Error { return godbus.NewError(dbus.ErrorPrefix+"Failed", []any{text}) }
	testenv.Must(f, conn.ExportMethodTable(map[string]any{
		"Verify":        func(user string, o dbus.Options) *godbus.Error { return refuse(user + o["service"]) },
		"ResetFailures": func(user string, password []byte) *godbus.Error { passwords <- password; return refuse(user) },
	}, dbus.Path, dbus.Name))
	_, err = conn.RequestName(dbus.Name, 0)
	testenv.Must(f, err)
	return dir.Bus()
}

// FuzzPipe gives the helper whatever a host might put in PAM's items.
func FuzzPipe(f *testing.F) {
	const maxMessage = 512 // PAM_MAX_MSG_SIZE, with the final NUL
	f.Add("ada", "login", []byte{})
	f.Add("ada", "sudo", []byte("correct hørse"))
	f.Add("", "", []byte{0})
	f.Add("-owner=1", "--", []byte{})
	f.Add("\xff\n\x1b[2J", "../..", []byte{})
	f.Add("a\nY\x1b[2J", strings.Repeat("𝔸", 600), []byte{})
	f.Add("ada", "passwd", bytes.Repeat([]byte("x"), api.MaxPassword))
	f.Add("ada", "passwd", bytes.Repeat([]byte("x"), api.MaxPassword+1))
	passwords := make(chan []byte, 100)
	bus := echo(f, passwords)
	f.Fuzz(func(t *testing.T, user, service string, password []byte) {
		mode := map[bool]string{true: "now", false: "reset"}[len(password) == 0]
		m := &module{life: t.Context(), packet: password}
		helper.Run([]string{
			"-bus", bus, "-owner", fmt.Sprint(os.Geteuid()), "-user", user, "-service", service, "-rhost", service, "-tty", service, "-verbose", "-mode", mode,
		}, m)
		testenv.Equal(t, "packets", len(m.replies), 1)
		kind, text := m.replies[0][:1], m.replies[0][1:]
		testenv.Equal(t, "the verdict", kind, "U")
		if text == "" || len(text) >= maxMessage || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			t.Fatalf("the module was told %q, which is not one short line of text", text)
		}
		for len(passwords) > 0 {
			testenv.Equal(t, "the password that the daemon got", string(<-passwords), string(password))
		}
	})
}
