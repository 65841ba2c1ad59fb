package cli

import (
	"context"

	"github.com/spf13/cobra"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/secret"
)

var keyringStates = map[string]string{
	api.KeyringOn:    "Your password is stored, and a biometric login opens your keyring.",
	api.KeyringOff:   "No password is stored.",
	api.KeyringStale: "The stored password was out of date. Log in once with your password, or run keyprint keyring enable.",
}

func (a *app) keyring() *cobra.Command {
	// Each subcommand does its deed, and then reports the state.
	sub := func(use, short string, deed func(context.Context, *dbus.Client) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: needs(cobra.NoArgs), RunE: withDaemon(func(ctx context.Context, c *dbus.Client, _ []string) error {
			if err := deed(ctx, c); err != nil {
				return err
			}
			state, err := c.KeyringState(ctx, a.subject())
			if err != nil {
				return err
			}
			return a.report(map[string]string{"keyring": state}, func() { say("%s", keyringStates[state]) })
		})}
	}
	nothing := func(context.Context, *dbus.Client) error { return nil }
	cmd := sub("keyring", "Let a biometric login open your keyring", nothing)
	cmd.AddCommand(
		sub("status", "Say whether your password is stored", nothing),
		sub("enable", "Encrypt your login password to your enrolments", func(ctx context.Context, c *dbus.Client) error {
			store := func(password *secret.Bytes) error { return c.StorePassword(ctx, a.subject(), password, true) }
			return a.withPassword(store)
		}),
		sub("disable", "Destroy the stored password", func(ctx context.Context, c *dbus.Client) error { return c.ForgetPassword(ctx, a.subject()) }),
	)
	return cmd
}
