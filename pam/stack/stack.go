// Package stack reads PAM service files as libpam does, and finds lines of
// keyprint's that could lock a user out or let one in.
package stack

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Module is the file name of keyprint's PAM module.
const Module = "pam_keyprint.so"

// A Rule is one logical line.
type Rule struct {
	// Line counts from 1.
	Line int
	// Type is "auth", "session" and so on, or "@include", which has only a Module.
	Type, Control, Module string
	Args                  []string
}

// Ours reports whether the rule loads keyprint's module.
func (r Rule) Ours() bool { return filepath.Base(r.Module) == Module }

// Parse returns a file's rules.
func Parse(text string) []Rule {
	word := regexp.MustCompile(`\[(?:\\\]|[^\]])*\]|[^ \t]+`)
	var rules []Rule
	pending, first := "", 0
	for i, line := range strings.Split(text, "\n") {
		line, _, _ = strings.Cut(line, "#")
		if pending == "" {
			first = i + 1
		}
		if start, continued := strings.CutSuffix(strings.TrimRight(line, " \t"), `\`); continued {
			pending += start + " "
			continue
		}
		words := word.FindAllString(pending+line, -1)
		pending = ""
		switch {
		case len(words) >= 2 && words[0] == "@include":
			rules = append(rules, Rule{Line: first, Type: words[0], Module: words[1]})
		case len(words) >= 3:
			for j := 2; j < len(words); j++ {
				words[j] = strings.TrimSuffix(strings.TrimPrefix(words[j], "["), "]")
			}
			kind := strings.ToLower(strings.TrimPrefix(words[0], "-"))
			rules = append(rules, Rule{first, kind, strings.ToLower(words[1]), words[2], words[3:]})
		}
	}
	return rules
}

// Audit returns what is wrong with keyprint's lines among a service's rules.
func Audit(rules []Rule) error {
	argument := regexp.MustCompile(`^(mode=(?i:prompt|now|terminal|reset)|timeout=([1-9]|[1-5]\d|60)|verbose|helper=/.*|bus=.*|owner=\d+)$`)
	asksPassword := slices.ContainsFunc(rules, func(r Rule) bool {
		return r.Type == "@include" && strings.Contains(r.Module, "auth") || r.Type == "auth" && (r.Control == "include" || r.Control == "substack" || strings.HasPrefix(filepath.Base(r.Module), "pam_unix"))
	})
	for _, r := range rules {
		if !r.Ours() {
			continue
		}
		for _, arg := range r.Args {
			if !argument.MatchString(arg) {
				return fmt.Errorf("line %d: the module does not take %q, and so does nothing", r.Line, arg)
			}
		}
		switch {
		case r.Type != "auth":
			return fmt.Errorf("line %d: the module serves only auth lines", r.Line)
		case asksPassword && (r.Control == "required" || r.Control == "requisite"):
			return fmt.Errorf("line %d: %q shuts the password out: use sufficient, or optional for mode=reset", r.Line, r.Control)
		}
	}
	return nil
}
