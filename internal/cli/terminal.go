package cli

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/term"

	"keyprint/internal/api"
	"keyprint/internal/printable"
	"keyprint/internal/secret"
)

// A statusLine is one line on stderr that is rewritten in place. It shows
// nothing unless stderr is a terminal.
type statusLine struct {
	shown bool
	text  string
}

func (s *statusLine) show(text string) {
	if term.IsTerminal(int(os.Stderr.Fd())) {
		// Wrapping is off meanwhile, so the line stays one line.
		fmt.Fprintf(os.Stderr, "\r\033[K\033[?7l%s\033[?7h", printable.String(text))
		s.shown, s.text = true, text
	}
}

func (s *statusLine) clear() {
	if s.shown {
		fmt.Fprint(os.Stderr, "\r\033[K")
		s.shown = false
	}
}

func bar(done, total int) string {
	const width = 20
	full := width * min(done, total) / max(total, 1)
	return fmt.Sprintf("[%s%s] %d/%d", strings.Repeat("#", full), strings.Repeat("-", width-full), done, total)
}

// withPassword calls f with no password, and again with one if the daemon wants it.
func (a *app) withPassword(f func(password *secret.Bytes) error) error {
	err := f(nil)
	if !errors.Is(err, api.WrongPassword) {
		return err
	}
	prompt := "Your password: "
	if user := a.subject(); user != "" {
		prompt = "Password of " + printable.String(user) + ": "
	}
	password, err := readPassword(prompt)
	if err != nil {
		return fmt.Errorf("cannot read the password: %w", err)
	}
	defer password.Wipe()
	return f(password)
}

// piped outlives a call, since it reads ahead of the line that it returns.
var piped = bufio.NewReader(os.Stdin)

// readPassword reads a line of stdin, with no echo if that is a terminal.
func readPassword(prompt string) (*secret.Bytes, error) {
	fd := int(os.Stdin.Fd())
	state, err := term.GetState(fd)
	if err != nil {
		line, err := piped.ReadSlice('\n')
		if errors.Is(err, io.EOF) {
			err = nil
		}
		return secret.Take(bytes.TrimRight(line, "\r\n")), err
	}

	// Ctrl-C would otherwise leave the terminal without echo.
	interrupted := make(chan os.Signal, 1)
	signal.Notify(interrupted, os.Interrupt)
	defer close(interrupted)
	defer signal.Stop(interrupted)
	go func() {
		if _, ok := <-interrupted; ok {
			_ = term.Restore(fd, state) // nothing better is left to try
			fmt.Fprintln(os.Stderr)
			os.Exit(statusTrouble)
		}
	}()
	fmt.Fprint(os.Stderr, prompt)
	line, err := term.ReadPassword(fd)
	fmt.Fprintln(os.Stderr)
	return secret.Take(line), err
}
