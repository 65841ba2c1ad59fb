package cli

import (
	"context"
	"fmt"
	"os"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/printable"
	"keyprint/internal/secret"
)

// An enrolment is what --json shows of one.
type enrolment struct {
	api.Enrolment
	FAR string `json:"far"`
}

func (a *app) list() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "Show the enrolments",
		Args:  needs(cobra.NoArgs),
		RunE: withDaemon(func(ctx context.Context, c *dbus.Client, _ []string) error {
			list, err := c.List(ctx, a.subject())
			if err != nil {
				return err
			}
			shown := make([]enrolment, len(list))
			for i, e := range list {
				shown[i] = enrolment{e, e.FAR()}
			}
			return a.report(shown, func() { printEnrolments(list) })
		}),
	}
}

func printEnrolments(list []api.Enrolment) {
	if len(list) == 0 {
		say("Nothing is enrolled.")
		return
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	defer table.Flush()
	fmt.Fprintln(table, "ID\tKIND\tMODEL\tSENSOR\tENROLLED\tFAR")
	p := printable.String
	for _, e := range list {
		if e.Problem != "" {
			fmt.Fprintf(table, "%s\t-\t-\t-\t%s\n", p(e.ID), p(e.Problem))
			continue
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", p(e.ID), p(e.Kind), p(e.Model), p(e.Sensor), time.Unix(e.Created, 0).Format(time.DateOnly), e.FAR())
	}
}

func (a *app) remove() *cobra.Command {
	return &cobra.Command{
		Use:   "remove ID|TRAIT|all",
		Short: "Revoke enrolments for good",
		Long:  "Deletes enrolments and destroys the key that sealed them, so that no backup brings them back.",
		Args:  needs(cobra.ExactArgs(1)),
		RunE: withDaemon(func(ctx context.Context, c *dbus.Client, args []string) error {
			var ids []string
			c.Progress = func(p api.Progress) { note(p.Text) }
			err := aroundEnrolments(ctx, c, func() (err error) {
				ids, err = c.Remove(ctx, a.subject(), args[0])
				return err
			})
			if err != nil {
				return err
			}
			return a.report(map[string][]string{"removed": ids}, func() {
				for _, id := range ids {
					say("Revoked %s.", id)
				}
			})
		}),
	}
}

func (a *app) reset() *cobra.Command {
	return &cobra.Command{
		Use:   "reset",
		Short: "Lift a lockout with your password",
		Args:  needs(cobra.NoArgs),
		RunE: withDaemon(func(ctx context.Context, c *dbus.Client, _ []string) error {
			err := a.withPassword(func(password *secret.Bytes) error { return c.ResetFailures(ctx, a.subject(), password) })
			if err != nil {
				return err
			}
			return a.report(map[string]int{"failures": 0}, func() { say("No failures are counted now.") })
		}),
	}
}
