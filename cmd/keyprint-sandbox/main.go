// Command keyprint-sandbox is behind "keyprint sandbox" and "keyprint feed",
// and is the sandbox's daemon.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"keyprint/internal/layout"
	"keyprint/internal/printable"
	"keyprint/internal/sandbox"
	"keyprint/sensors"
)

var errUsage = errors.New("keyprint-sandbox is run by keyprint sandbox and keyprint feed")

func main() {
	status, err := run(os.Args[1:])
	if err != nil {
		fmt.Fprintln(os.Stderr, "keyprint:", printable.String(err.Error()))
		status = 2
	}
	os.Exit(status)
}

func run(args []string) (status int, err error) {
	if len(args) == 0 {
		return 0, errUsage
	}
	flags := flag.NewFlagSet(args[0], flag.ExitOnError)
	tpmDelay := flags.Duration("tpm-delay", 0, "add this much to each TPM command")
	if err := flags.Parse(args[1:]); err != nil {
		return 0, err
	}
	switch rest := flags.Args(); {
	case args[0] == "run":
		return runInside(rest, *tpmDelay)
	case args[0] == "feed" && len(rest) > 1 && layout.CurrentSandbox() != "":
		return 0, sandbox.Feed(layout.CurrentSandbox()).Put(sensors.Kind(strings.ToLower(rest[0])), rest[1:])
	case args[0] == "daemon":
		dir, err := os.Getwd()
		if err != nil {
			return 0, err
		}
		return 0, sandbox.Serve(context.Background(), layout.Sandbox(dir), *tpmDelay)
	}
	return 0, errUsage
}

func runInside(command []string, tpmDelay time.Duration) (int, error) {
	cli, err := layout.Part("keyprint")
	if err != nil {
		return 0, err
	}
	s, err := sandbox.Start(context.Background(), filepath.Dir(cli), tpmDelay)
	if err != nil {
		return 0, err
	}
	if len(command) == 0 {
		command = []string{cmp.Or(os.Getenv("SHELL"), "/bin/sh")}
		fmt.Fprintf(os.Stderr, "This shell is in a keyprint sandbox, %s, which is deleted when you exit.\n", s.Sandbox)
	}
	status, err := s.Run(command[0], command[1:]...)
	return status, errors.Join(err, s.Close())
}
