package cli

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"keyprint/internal/api"
	"keyprint/internal/layout"
	"keyprint/pam/password"
	"keyprint/pam/stack"
)

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Try the TPM, each record, sensor, model and PAM file, and name the mend",
		Args:  needs(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			checks := slices.Concat(a.checkDaemon(cmd.Context()), checkPAM())
			ok := !slices.ContainsFunc(checks, func(c api.Check) bool { return !c.OK })
			err := a.report(map[string]any{"ok": ok, "checks": checks}, func() {
				for _, c := range checks {
					say("%-4s  %s: %s", map[bool]string{true: "ok", false: "FAIL"}[c.OK], c.Name, c.Detail)
				}
			})
			if err == nil && !ok {
				return exitStatus(statusTrouble)
			}
			return err
		},
	}
}

func (a *app) checkDaemon(ctx context.Context) []api.Check {
	var checks []api.Check
	c, err := dial(ctx)
	if err == nil {
		defer c.Close()
		checks, err = c.Check(ctx, a.subject())
	}
	return append([]api.Check{api.NewCheck("daemon", "answers", err)}, checks...)
}

func checkPAM() []api.Check {
	checks := []api.Check{api.NewCheck("PAM module", "loads and reaches the daemon", tryModule())}
	dir := layout.PAMDir
	if s := layout.CurrentSandbox(); s != "" {
		dir = s.PAMDir()
	} else if _, err := os.Stat(filepath.Join(dir, password.Service)); err != nil {
		checks = append(checks, api.NewCheck("password check", "", fmt.Errorf("%w: install keyprint again", err)))
	}
	audits := stack.AuditAll(pamServices())
	for _, file := range slices.Sorted(maps.Keys(audits)) {
		checks = append(checks, api.NewCheck(file, "uses keyprint", audits[file]))
	}
	if len(audits) == 0 {
		_, err := os.ReadDir(dir)
		checks = append(checks, api.NewCheck(dir, "no service uses keyprint yet: run keyprint setup", err))
	}
	return checks
}

// tryModule names a user that cannot exist, so that the whole path from libpam
// to the daemon is tried and no sensor starts.
func tryModule() error {
	const nobody = "keyprint:doctor"
	_, err := authenticate(lockScreen, nobody)
	switch {
	case err == nil:
		return errors.New("it gave a verdict on a user who does not exist")
	case err.Error() == api.NoSuchUser(nobody).Error():
		return nil
	}
	return err
}
