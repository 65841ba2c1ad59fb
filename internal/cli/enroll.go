package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/secret"
)

func (a *app) enroll() *cobra.Command {
	var req api.EnrolRequest
	cmd := &cobra.Command{
		Use:     "enroll TRAIT",
		Aliases: []string{"enrol"},
		Short:   "Bind a new key to a trait",
		Long: "Takes several samples and stores a protected record. It asks for your password.\n" +
			"Enrolling the same thing again on the same sensor replaces the earlier record.\n\n" + traitHelp() + "\n\n" + schemeHelp(),
		Args:      needs(cobra.ExactArgs(1)),
		ValidArgs: pipeline.TraitNames(),
		RunE: withDaemon(func(ctx context.Context, c *dbus.Client, args []string) error {
			req.User, req.Trait = a.subject(), strings.ToLower(args[0])
			e, err := a.enrolGuided(ctx, c, req)
			if err != nil {
				return err
			}
			return a.report(enrolment{e, e.FAR()}, func() { say("%s", enrolled(e)) })
		}),
	}
	cmd.Flags().StringVar(&req.Name, "name", "", "call it this, such as left; an enrolment of that `name` is replaced")
	cmd.Flags().BoolVar(&req.Add, "add", false, "join the samples to the enrolment that they match, as for glasses or dim light")
	cmd.Flags().BoolVar(&req.Preview, "preview", true, "on a terminal, show what the sensor sees")
	cmd.Flags().StringVar(&req.Sensor, "sensor", "", "use the sensor of this `kind or ID`")
	schemeFlag(cmd, &req.Scheme)
	return cmd
}

func (a *app) enrolGuided(ctx context.Context, c *dbus.Client, req api.EnrolRequest) (e api.Enrolment, err error) {
	var line statusLine
	var notes []string
	var view viewfinder
	count := ""
	req.Preview = req.Preview && term.IsTerminal(int(os.Stderr.Fd())) && os.Getenv("TERM") != "dumb"
	c.Preview = func(p api.Preview) { view.show(p, &line) }
	c.Progress = func(p api.Progress) {
		switch {
		case p.Code == api.Sampled:
			count = bar(int(p.Done), int(p.Total)) + " "
		case p.Code == api.Note, p.Code != api.Started && !line.shown && !slices.Contains(notes, p.Text):
			notes = append(notes, p.Text)
		}
		line.show(count + p.Text)
	}
	enrol := func(password *secret.Bytes) error {
		// Ctrl-C must come back here, to give the user their screen back.
		ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		defer line.clear()
		defer view.close()
		e, err = c.Enrol(ctx, req, password)
		return err
	}
	if err = aroundEnrolments(ctx, c, func() error { return a.withPassword(enrol) }); err == nil {
		for _, text := range notes {
			note(text)
		}
	}
	return e, err
}

func enrolled(e api.Enrolment) string {
	return fmt.Sprintf("Enrolled %s on %s. It is %s.", e.ID, e.Sensor, e.Kind)
}
