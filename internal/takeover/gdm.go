package takeover

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"keyprint/internal/durable"
	"keyprint/pam/stack"
)

// GDMService runs beside the password's stack, so nothing in it can shut the password out.
const GDMService = "gdm-fingerprint"

// The edit carries its own undoing, so that later changes to the file survive that.
// packaging/hooks/prerm knows these too.
const (
	setAside = "#keyprint# "
	added    = " # added by keyprint setup\n"
)

// gdmModule waits as long as pam_fprintd does, since GDM does not start the stack again after a timeout.
const gdmModule = stack.Module + " keyring timeout=30"

// HasGDM reports whether GDM's fingerprint stack is there.
func (m Machine) HasGDM() bool {
	_, err := os.Stat(filepath.Join(m.PAMDir, GDMService))
	return err == nil
}

// InGDM reports whether that stack runs keyprint's module.
func (m Machine) InGDM() bool {
	return slices.ContainsFunc(stack.Services(m.PAMDir)[GDMService], stack.Rule.Ours)
}

func (m Machine) joinGDM() error {
	if m.InGDM() {
		return nil
	}
	before := stack.Services(m.PAMDir)
	// An account that the password's stack refuses must not open to a face.
	var guard string
	if r := faillock(before["gdm-password"]); r != nil && faillock(before[GDMService]) == nil {
		guard = "auth\trequisite\t" + r.Module + " " + strings.Join(r.Args, " ") + added
	}
	if err := m.editGDM(func(text string) string { return withKeyprint(text, guard) }); err != nil {
		return err
	}
	after := stack.Services(m.PAMDir)[GDMService]
	fault := stack.Audit(after)
	if was := before[GDMService]; len(after) != len(was) && slices.ContainsFunc(was, jumps) {
		fault = cmp.Or(fault, errors.New("it needs pam_faillock, and has a jump that counts lines"))
	}
	if fault != nil {
		return errors.Join(fmt.Errorf("keyprint cannot take pam_fprintd's place in %s, so add it by hand: %w", GDMService, fault), m.editGDM(withoutKeyprint))
	}
	return nil
}

func jumps(r stack.Rule) bool {
	return r.Type == "auth" && regexp.MustCompile(`=\d`).MatchString(r.Control)
}

func faillock(rules []stack.Rule) *stack.Rule {
	for _, r := range rules {
		if r.Type == "auth" && filepath.Base(r.Module) == "pam_faillock.so" && slices.Contains(r.Args, "preauth") {
			return &r
		}
	}
	return nil
}

// withKeyprint swaps the module of the first line that authenticates with pam_fprintd.
func withKeyprint(text, guard string) string {
	at := regexp.MustCompile(`(?m)^([ \t]*-?auth[ \t]+(?:\[[^\]\n]*\]|\w+)[ \t]+)\S*pam_fprintd\.so[^\\\n]*\n`).FindStringSubmatchIndex(text)
	if at == nil {
		return text
	}
	return text[:at[0]] + setAside + text[at[0]:at[1]] + guard + text[at[2]:at[3]] + gdmModule + added + text[at[1]:]
}

func withoutKeyprint(text string) string {
	var kept strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasSuffix(line, added) {
			kept.WriteString(strings.TrimPrefix(line, setAside))
		}
	}
	return kept.String()
}

func (m Machine) editGDM(edit func(string) string) error {
	file, err := filepath.EvalSymlinks(filepath.Join(m.PAMDir, GDMService))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	text, readErr := os.ReadFile(file)
	info, statErr := os.Stat(file)
	if err := cmp.Or(err, readErr, statErr); err != nil || edit(string(text)) == string(text) {
		return err
	}
	return durable.WriteFile(file, []byte(edit(string(text))), info.Mode().Perm())
}
