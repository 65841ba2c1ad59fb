package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/layout"
	"keyprint/internal/pipeline"
	"keyprint/internal/printable"
	"keyprint/models/manifest"
	"keyprint/sensors"
)

// A setup is one run of the command.
type setup struct {
	*app
	from, step       string
	yes, undo        bool
	replace, restore bool
	// found has the kind of each sensor that works.
	found []sensors.Kind
}

func (a *app) setup() *cobra.Command {
	s := setup{app: a}
	cmd := &cobra.Command{
		Use:   "setup [TRAIT]",
		Short: "Get the models, enrol, make a test match, and then enable keyprint for logins",
		Long: "Enrols your face or, with no webcam, what the other sensors show, unless you name a trait. It skips the steps\n" +
			"that are done, so it is safe to run again, and it changes PAM only after a test match. Without root,\n" +
			"it asks for that through pkexec or sudo to install the models, to change PAM and to replace fprintd.\n\n" + traitHelp(),
		Args:      needs(cobra.MaximumNArgs(1)),
		ValidArgs: pipeline.TraitNames(),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case s.step != "":
				return s.systemStep(cmd.Context(), s.step)
			case s.undo:
				return s.takeOut(cmd.Context())
			case s.restore, s.replace && len(args) == 0:
				return s.switchFprintd(cmd.Context())
			}
			return withDaemon(s.run)(cmd, args)
		},
	}
	cmd.Flags().StringVar(&s.from, "from", "", "copy the models from this `folder` instead of downloading them")
	cmd.Flags().BoolVarP(&s.yes, "yes", "y", false, "enable PAM without asking")
	cmd.Flags().BoolVar(&s.undo, "undo", false, "take keyprint out of PAM again, restore fprintd, and keep the enrolments")
	cmd.Flags().BoolVar(&s.replace, "replace-fprintd", false, "answer in fprintd's place, and join GDM's fingerprint stack; with no TRAIT, do only that")
	cmd.Flags().BoolVar(&s.restore, "restore-fprintd", false, "undo only --replace-fprintd")
	cmd.MarkFlagsMutuallyExclusive("undo", "replace-fprintd", "restore-fprintd")
	cmd.Flags().StringVar(&s.step, "step", "", "do only this step, which needs root")
	cmd.Flags().Lookup("step").Hidden = true
	return cmd
}

func (s *setup) run(ctx context.Context, c *dbus.Client, args []string) error {
	trait, err := pipeline.Canonical(append(args, pipeline.Face)[0])
	if err != nil {
		return err
	}
	if caller, err := user.LookupId(os.Getenv("PKEXEC_UID")); err == nil && os.Geteuid() == 0 && layout.CurrentSandbox() == "" {
		s.user = cmp.Or(s.user, caller.Username)
	}
	if err := s.findSensors(ctx, c); err != nil {
		return err
	}
	if len(args) == 0 {
		trait = firstTrait(s.found)
	}
	if err := s.getModels(ctx, trait); err != nil {
		return err
	}
	id, err := s.enrolOnce(ctx, c, trait)
	if err != nil {
		return err
	}
	if err := s.testMatch(trait); err != nil {
		return err
	}
	if err := s.offerFinger(ctx, c); err != nil {
		return err
	}
	enabled, err := s.offerPAM(ctx, trait)
	switch {
	case err == nil && s.replace:
		err = s.replaceFprintd(ctx)
	case err == nil && enabled:
		err = s.offerTakeover(ctx, c)
	}
	if err != nil {
		return err
	}
	return s.report(map[string]any{"enrolment": id, "matched": true, "enabled": enabled, "replaces_fprintd": fprintdPlace().Done()}, func() {})
}

// tell reports a step. Standard output is left to the JSON, if there is any.
func (s *setup) tell(format string, args ...any) {
	if !s.json {
		say(format, args...)
	}
}

// findSensors also stops at any fault that would stop an enrolment.
func (s *setup) findSensors(ctx context.Context, c *dbus.Client) error {
	checks, err := c.Check(ctx, s.subject())
	if err != nil {
		return err
	}
	for _, check := range checks {
		fault := fmt.Errorf("%s: %s", check.Name, check.Detail)
		switch id, isSensor := strings.CutPrefix(check.Name, "sensor "); {
		case isSensor && check.OK:
			kind, _, _ := strings.Cut(check.Detail, " ")
			s.found = append(s.found, sensors.Kind(kind))
			s.tell("Found the %s, %s.", check.Detail, id)
		case isSensor:
			err = cmp.Or(err, fault)
		case !check.OK && slices.Contains([]string{"configuration", "key store", "sensors", "session"}, check.Name):
			return fault
		}
	}
	if len(s.found) > 0 {
		return nil
	}
	return err
}

func (s *setup) getModels(ctx context.Context, trait string) error {
	missing := slices.ContainsFunc(manifest.Files, func(f manifest.File) bool {
		_, err := f.Read(layout.Models())
		return err != nil
	})
	parts := pipeline.Parts(trait)
	// The downloads find faces and whole hands. The sandbox's palms come cropped.
	needed := slices.Contains(parts, pipeline.Face) || slices.Contains(parts, pipeline.Palm) && layout.CurrentSandbox() == ""
	if !missing || !needed && s.from == "" {
		return nil
	}
	if s.from != "" {
		var err error
		// pkexec changes the working folder.
		if s.from, err = filepath.Abs(s.from); err != nil {
			return err
		}
	}
	s.tell("Getting the models. \"keyprint models list\" shows their makers and licences.")
	return s.asRoot(ctx, stepModels)
}

func (s *setup) enrolOnce(ctx context.Context, c *dbus.Client, trait string) (id string, err error) {
	list, err := c.List(ctx, s.subject())
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(list, func(e api.Enrolment) bool { return e.Trait == trait && e.Problem == "" }); i >= 0 {
		s.tell("%s is enrolled already.", list[i].ID)
		return list[i].ID, nil
	}
	s.tell("Enrolling your %s.", trait)
	e, err := s.enrolGuided(ctx, c, api.EnrolRequest{User: s.subject(), Trait: trait, Preview: true})
	if err == nil {
		s.tell("%s", enrolled(e))
	}
	return e.ID, err
}

func (s *setup) testMatch(trait string) error {
	s.tell("Now a test through PAM.")
	for {
		matched, err := authenticate(lockScreen, s.subject())
		if matched && err == nil {
			s.tell("Match.")
			return nil
		}
		if !s.yes && confirm(cmp.Or(err, errors.New("no match")).Error()+". Try again?") {
			continue
		}
		if err != nil {
			return fmt.Errorf("the test did not match, so PAM is as it was: %w", err)
		}
		s.tell("PAM is as it was. Run keyprint setup to test again, or keyprint enroll %s to start afresh.", trait)
		return s.noMatch()
	}
}

// confirm asks on a terminal. Anywhere else the answer is no.
func confirm(question string) bool {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return false
	}
	fmt.Fprint(os.Stderr, printable.String(question), " [y/N] ")
	answer, _ := bufio.NewReader(os.Stdin).ReadString('\n') // no answer is no
	return slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer)))
}
