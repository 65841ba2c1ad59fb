package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"keyprint/internal/layout"
	"keyprint/internal/pipeline"
	"keyprint/internal/takeover"
	"keyprint/pam/stack"
)

const (
	// vendorPAMDir holds the services that /etc/pam.d does not override.
	vendorPAMDir  = "/usr/lib/pam.d"
	pamAuthUpdate = "/usr/sbin/pam-auth-update"
	installGuide  = "/usr/share/doc/keyprint/install.md"
)

const linesToAdd = `This system has no pam-auth-update, so add the lines yourself, with a root shell open.
In the file that the services share, such as /etc/pam.d/system-auth:

  below pam_nologin and "pam_faillock.so preauth", above the password modules
    auth      [success=N default=ignore]  pam_keyprint.so keyring
  where N lines lie between it and the pam_permit that a right password reaches
    auth      optional                    pam_keyprint.so mode=reset
  below that pam_permit, and below the password stack's pam_unix
    password  optional                    pam_keyprint.so

Then run keyprint doctor. There are whole stacks in ` + installGuide + `.
`

var errHandEdited = errors.New("the PAM stack was edited by hand, so keyprint leaves it as it is")

func pamServices() map[string][]stack.Rule {
	if s := layout.CurrentSandbox(); s != "" {
		services := stack.Services(s.PAMDir())
		delete(services, "other") // the stack behind verify
		return services
	}
	return stack.Services(layout.PAMDir, vendorPAMDir)
}

// pamFilesInUse returns the files that have a line of keyprint's, and the first fault in them.
func pamFilesInUse() (files []string, fault error) {
	audits := stack.AuditAll(pamServices())
	files = slices.Sorted(maps.Keys(audits))
	for _, file := range files {
		fault = cmp.Or(fault, audits[file])
	}
	return files, fault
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
	switch parts := pipeline.Parts(trait); {
	case trait == pipeline.Face:
		s.tell("For sudo and polkit, raise an open hand beside your face.")
	case slices.Contains(parts, pipeline.Face), slices.Contains(parts, pipeline.Iris):
		s.tell("By default, sudo and polkit do not accept %s, and will ask for your password.", trait)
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

// An editor puts keyprint's lines in the shared stack, or takes them out. It
// returns errHandEdited, and changes nothing, if it does not own that stack.
type editor func(ctx context.Context, enable bool) error

// pamEditor returns nil where the administrator must edit the files.
func pamEditor() editor {
	if layout.CurrentSandbox() != "" {
		return editSandbox
	}
	if _, err := os.Stat(pamAuthUpdate); err == nil {
		return editDebian
	}
	return nil
}

// enablePAM takes the lines out again if they do harm, since pam-auth-update
// does not look at what was written by hand outside its own block.
func enablePAM(ctx context.Context, edit editor) error {
	before := pamServices()
	if err := edit(ctx, true); err != nil {
		return fmt.Errorf("%w: %s has the lines to add", err, installGuide)
	}
	files, fault := pamFilesInUse()
	if len(files) == 0 {
		return errors.New("pam-auth-update added nothing, so its profiles are missing: install keyprint again")
	}
	if fault = cmp.Or(fault, movedJump(before)); fault == nil {
		return nil
	}
	if err := edit(ctx, false); err != nil {
		return fmt.Errorf("%w; and the lines could not be taken out again: %w", fault, err)
	}
	return fmt.Errorf("%w: %w", errHandEdited, fault)
}

func disablePAM(ctx context.Context, edit editor) error {
	before := pamServices()
	if err := edit(ctx, false); errors.Is(err, errHandEdited) {
		return nil // the caller names the files that still have the lines
	} else if err != nil {
		return err
	}
	if fault := movedJump(before); fault != nil {
		return errors.Join(fmt.Errorf("%w: %w", errHandEdited, fault), edit(ctx, true))
	}
	return nil
}

func movedJump(before map[string][]stack.Rule) (fault error) {
	after := pamServices()
	for _, name := range slices.Sorted(maps.Keys(before)) {
		fault = cmp.Or(fault, stack.SameJumps(before[name], after[name]))
	}
	return fault
}

func editDebian(ctx context.Context, enable bool) error {
	action := map[bool]string{true: "--enable", false: "--disable"}[enable]
	cmd := exec.CommandContext(ctx, pamAuthUpdate, action, "keyprint", "keyprint-sync")
	// With a dialogue it would offer to overwrite an edited stack.
	cmd.Env = append(os.Environ(), "DEBIAN_FRONTEND=noninteractive")
	out, err := cmd.CombinedOutput()
	switch {
	case bytes.Contains(out, []byte("Local modifications")): // its status is 0 all the same
		return errHandEdited
	case err != nil:
		return fmt.Errorf("pam-auth-update: %w: %s", err, bytes.TrimSpace(out))
	}
	return nil
}

// editSandbox writes a stack of Debian's shape. The sandbox has no password to fall back on.
func editSandbox(_ context.Context, enable bool) error {
	dir := layout.CurrentSandbox().PAMDir()
	verify, err := os.ReadFile(filepath.Join(dir, "other"))
	if err != nil {
		return err
	}
	text := strings.Replace(string(verify), "auth required", "auth [success=1 default=ignore]", 1) +
		"auth requisite pam_deny.so\nauth required pam_permit.so\n"
	file := filepath.Join(dir, "common-auth")
	if old, err := os.ReadFile(file); !errors.Is(err, fs.ErrNotExist) && string(old) != text {
		return cmp.Or(err, errHandEdited)
	}
	if enable {
		return os.WriteFile(file, []byte(text), 0o600)
	}
	return os.RemoveAll(file)
}
