// Package cli is the keyprint command. Apart from eval, it only talks to the
// daemon and to libpam: it never sees a sensor or a record.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"keyprint/dbus"
	"keyprint/internal/layout"
	"keyprint/internal/printable"
)

// The exit statuses.
const (
	statusDone    = 0
	statusNoMatch = 1
	statusTrouble = 2
)

// exitStatus ends a command that has already said why.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

// app holds the flags that commands share.
type app struct {
	json bool
	user string
}

// Run runs a command line and returns its exit status.
func Run(args []string) int {
	a := new(app)
	root := a.root()
	root.SetArgs(args)
	err := root.Execute()
	if err == nil {
		return statusDone
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	if a.json {
		_ = a.report(map[string]string{"error": err.Error()}, nil) // the same goes to stderr
	}
	fmt.Fprintln(os.Stderr, "keyprint:", printable.String(err.Error()))
	return statusTrouble
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "keyprint",
		Short: "Biometric login with protected templates",
		Long: "keyprint binds a key to a face, palm, finger, vein or iris, and seals it with the TPM.\n" +
			"Start with \"keyprint setup\", or try it with image files in \"keyprint sandbox\".\n\n" +
			"The exit status is 0 for done or matched, 1 for no match, and 2 for anything else.",
		SilenceUsage:       true,
		SilenceErrors:      true,
		DisableSuggestions: true,
	}
	root.PersistentFlags().BoolVar(&a.json, "json", false, "report as JSON")
	forUser := []*cobra.Command{a.enroll(), a.list(), a.remove(), a.verify(), a.key(), a.reset(), a.setup(), a.doctor(), a.keyring(), a.luks()}
	for _, cmd := range forUser {
		cmd.PersistentFlags().StringVarP(&a.user, "user", "u", "", "act for this `user` (root only; the default is you, also under sudo)")
	}
	root.AddCommand(forUser...)
	root.AddCommand(a.models(), a.eval(), sandboxCommand(), feedCommand())
	return root
}

// subject returns the user that a command is about. Empty means the caller.
func (a *app) subject() string {
	if a.user == "" && os.Geteuid() == 0 && layout.CurrentSandbox() == "" {
		return os.Getenv("SUDO_USER")
	}
	return a.user
}

func dial(ctx context.Context) (*dbus.Client, error) {
	if s := layout.CurrentSandbox(); s != "" {
		return dbus.Dial(ctx, s.Bus(), uint32(os.Geteuid()), dbus.CommandPatience)
	}
	return dbus.Dial(ctx, dbus.SystemBus, 0, dbus.CommandPatience)
}

// withDaemon makes a command's body from one that needs a connection.
func withDaemon(run func(ctx context.Context, c *dbus.Client, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		c, err := dial(cmd.Context())
		if err != nil {
			return err
		}
		defer c.Close()
		return run(cmd.Context(), c, args)
	}
}

// report prints value as JSON if that was asked for, and else calls text.
func (a *app) report(value any, text func()) error {
	if !a.json {
		text()
		return nil
	}
	out := json.NewEncoder(os.Stdout)
	out.SetIndent("", "  ")
	return out.Encode(value)
}

// say prints one line, in which arguments cannot control the terminal.
func say(format string, args ...any) { fmt.Println(printable.String(fmt.Sprintf(format, args...))) }

// needs checks the number of arguments, and shows the usage if it is wrong.
func needs(count cobra.PositionalArgs) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if count(cmd, args) != nil {
			return errors.New("usage: " + cmd.UseLine())
		}
		return nil
	}
}
