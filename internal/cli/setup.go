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
	"keyprint/internal/takeover"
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

const finger = string(sensors.Finger)

func (a *app) setup() *cobra.Command {
	s := setup{app: a}
	cmd := &cobra.Command{
		Use:   "setup [TRAIT]",
		Short: "Get the models, enrol, make a test match, and then enable keyprint for logins",
		Long: "Enrols your face, or a finger if there is only a reader, unless you name a trait. It skips the steps\n" +
			"that are done, so it is safe to run again, and it changes PAM only after a test match. Without root,\n" +
			"it asks for that through pkexec or sudo to install the models, to change PAM and to replace fprintd.",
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
	trait := strings.ToLower(append(args, "face")[0])
	if _, err := pipeline.SensorKinds(trait); err != nil {
		return err
	}
	if caller, err := user.LookupId(os.Getenv("PKEXEC_UID")); err == nil && os.Geteuid() == 0 && layout.CurrentSandbox() == "" {
		s.user = cmp.Or(s.user, caller.Username)
	}
	if err := s.findSensors(ctx, c); err != nil {
		return err
	}
	if len(args) == 0 && slices.Contains(s.found, sensors.Finger) && !slices.Contains(s.found, sensors.Camera) {
		trait = finger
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
	// Fingers need no download, and nor do the sandbox's palms, which come cropped.
	if !missing || trait == finger && s.from == "" || layout.CurrentSandbox() != "" && trait == "palm" && s.from == "" {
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
		s.tell("Enrolled %s on %s.", e.ID, e.Sensor)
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

func (s *setup) offerPAM(ctx context.Context, trait string) (enabled bool, err error) {
	files, err := pamFilesInUse()
	files = slices.DeleteFunc(files, func(file string) bool { return filepath.Base(file) == takeover.GDMService })
	if err != nil || len(files) > 0 {
		if err == nil {
			s.tell("PAM uses keyprint already, in %s.", strings.Join(files, " and "))
		}
		return err == nil, err
	}
	if pamEditor() == nil {
		fmt.Fprint(os.Stderr, linesToAdd)
		return false, nil
	}
	if !s.yes && !confirm("Use keyprint for logins, lock screens, sudo and polkit? Your password will still work.") {
		s.tell("PAM is as it was. Run keyprint setup --yes to enable keyprint.")
		return false, nil
	}
	if err := s.asRoot(ctx, stepEnable); err != nil {
		return false, err
	}
	s.tell("keyprint is enabled, and \"keyprint setup --undo\" takes it out again.")
	s.tell("At a graphical password prompt, press Enter to start the sensor.")
	if trait != finger {
		s.tell("For sudo and polkit, raise an open hand beside your face.")
	}
	return true, nil
}

func (s *setup) takeOut(ctx context.Context) error {
	if err := s.restoreFprintd(ctx); err != nil {
		return err
	}
	if files, _ := pamFilesInUse(); len(files) > 0 && pamEditor() != nil { // faulty lines go too
		if err := s.asRoot(ctx, stepDisable); err != nil {
			return err
		}
	}
	if files, _ := pamFilesInUse(); len(files) > 0 {
		return fmt.Errorf("keyprint is still in %s, which it will not touch after an edit by hand: delete its lines yourself, and count the jumps again",
			strings.Join(files, " and "))
	}
	return s.report(map[string]bool{"enabled": false}, func() {
		say("PAM does not use keyprint. Your enrolments stay until you run keyprint remove all.")
	})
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
