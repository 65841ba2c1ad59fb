package cli

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"os/user"

	"github.com/msteinert/pam/v2"
	"github.com/spf13/cobra"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/layout"
)

// lockScreen is the PAM service that verify stands in for.
const lockScreen = "keyprint-verify"

func (a *app) verify() *cobra.Command {
	service := lockScreen
	cmd := &cobra.Command{
		Use:   "verify",
		Short: "Make one attempt through PAM, as a lock screen would",
		Args:  needs(cobra.NoArgs),
		RunE: func(*cobra.Command, []string) error {
			matched, err := authenticate(service, a.subject())
			if err != nil {
				return err
			}
			if !matched {
				return a.noMatch()
			}
			return a.report(map[string]bool{"matched": true}, func() { say("Match.") })
		},
	}
	cmd.Flags().StringVar(&service, "service", service, "apply the policy of this PAM `service`, such as sudo")
	return cmd
}

func (a *app) noMatch() error {
	return cmp.Or(a.report(map[string]bool{"matched": false}, func() { say("No match.") }), error(exitStatus(statusNoMatch)))
}

// verifyStacks returns a PAM folder in which every service is the module alone.
func verifyStacks() (string, error) {
	if s := layout.CurrentSandbox(); s != "" {
		return s.PAMDir(), nil
	}
	return layout.Part("pam.d")
}

// authenticate runs the real module in real libpam. An error means no verdict.
func authenticate(service, name string) (matched bool, err error) {
	if name == "" {
		me, err := user.Current()
		if err != nil {
			return false, err
		}
		name = me.Username
	}
	dir, err := verifyStacks()
	if err != nil {
		return false, err
	}
	var line statusLine
	defer line.clear()
	var cause string
	t, err := pam.StartConfDir(service, name, pam.ConversationFunc(func(style pam.Style, text string) (string, error) {
		switch style {
		case pam.TextInfo:
			line.show(text)
		case pam.ErrorMsg:
			cause = text
		default:
			return "", errors.New("verify answers no prompts")
		}
		return "", nil
	}), dir)
	if err != nil {
		return false, fmt.Errorf("cannot start PAM: %w", err)
	}
	result := t.Authenticate(0)
	switch err := t.End(); {
	case result == nil, errors.Is(result, pam.ErrAuth):
		return result == nil, err
	case cause != "":
		return false, errors.New(cause)
	}
	return false, fmt.Errorf("PAM could not run pam_keyprint.so (%w): run keyprint doctor", result)
}

func (a *app) key() *cobra.Command {
	return &cobra.Command{
		Use:   "key PURPOSE",
		Short: "Print the key that a match releases (root only)",
		Long: "Makes one attempt, under the policy for sudo, and prints a 256-bit key in hex.\n" +
			"One enrolment and one purpose always give the same key. Enrolling again changes it.",
		Args: needs(cobra.ExactArgs(1)),
		RunE: withDaemon(func(ctx context.Context, c *dbus.Client, args []string) error {
			var line statusLine
			c.Progress = func(p api.Progress) { line.show(p.Text) }
			verdict, key, err := c.ReleaseKey(ctx, api.Request{User: a.subject(), Service: "keyprint-key"}, args[0])
			line.clear()
			if err != nil {
				return err
			}
			if !verdict.Matched && !a.json {
				// Standard output may be a pipe to whatever wants the key.
				fmt.Fprintln(os.Stderr, "No match.")
				return exitStatus(statusNoMatch)
			}
			if !verdict.Matched {
				return a.noMatch()
			}
			defer key.Wipe()
			text := hex.EncodeToString(key.Expose())
			return a.report(map[string]any{"matched": true, "enrolment": verdict.Enrolment, "key": text}, func() { say("%s", text) })
		}),
	}
}
