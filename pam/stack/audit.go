package stack

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Audit returns the first thing that is wrong with keyprint's lines among a service's rules.
func Audit(rules []Rule) error {
	auth := chainOf(rules, "auth")
	for _, r := range rules {
		if !r.Ours() {
			continue
		}
		err := auditLine(r, auth)
		if err == nil && r.Type == "auth" && !r.has("mode=reset") {
			err = auditMatch(r, auth, chainOf(rules, "account"))
		}
		if err != nil {
			return fmt.Errorf("%s: %w", r.place(), err)
		}
	}
	return nil
}

func auditLine(r Rule, auth chain) error {
	argument := regexp.MustCompile(`^(mode=(?i:auto|prompt|now|terminal|reset)|timeout=([1-9]|[1-5]\d|60)|keyring|verbose|helper=/.*|bus=.*|owner=\d+)$`)
	for _, arg := range r.Args {
		if !argument.MatchString(arg) {
			return fmt.Errorf("the module does not take %q, and so does nothing", arg)
		}
	}
	failsStack := !r.overlooks("auth_err") || !r.overlooks("authinfo_unavail")
	switch {
	case r.Type != "auth" && r.Type != "password":
		return errors.New("the module serves only auth and password lines")
	case r.Type == "password" && r.Control != "optional":
		return fmt.Errorf("%q lets keyprint decide a change of password: use optional", r.Control)
	case r.Type == "auth" && failsStack && (r.has("mode=reset") || slices.ContainsFunc(auth, Rule.mayAskPassword)):
		return fmt.Errorf("%q shuts the password out: use [success=N default=ignore] or sufficient, or optional for mode=reset", r.Control)
	case r.has("keyring") && r.jumpOnSuccess() == toEnd:
		return fmt.Errorf("%q skips the modules that open the keyring: jump past the password's with [success=N default=ignore]", r.Control)
	}
	return nil
}

// auditMatch follows the stack from a match on r.
func auditMatch(r Rule, auth, account chain) error {
	i := slices.IndexFunc(auth, func(other Rule) bool { return other.File == r.File && other.Line == r.Line })
	jump := r.jumpOnSuccess()
	next := auth.after(i, jump)
	skipped, run := auth[i+1:next], slices.Concat(auth[:i], auth[next:])
	switch {
	case slices.ContainsFunc(skipped, Rule.isNologin) && !slices.ContainsFunc(slices.Concat(run, account), Rule.isNologin):
		return errors.New("a match gets past pam_nologin: put this line below that one")
	case slices.ContainsFunc(skipped, Rule.isFaillock) && !slices.ContainsFunc(run, Rule.refusesLocked):
		return errors.New(`a match gets past pam_faillock: put "auth requisite pam_faillock.so preauth" above this line`)
	case jump == 0 || jump == toEnd || slices.ContainsFunc(skipped, func(r Rule) bool { return r.includes() && r.Control != "substack" }):
		return nil // the length of a file that was not read is unknown
	case next == len(auth):
		return errors.New("its jump leaves the stack, so a match opens nothing: land on pam_permit")
	case auth[next].loads("pam_deny.so") || auth[next].loads("pam_unix.so") || auth[next].has("authfail"):
		return fmt.Errorf("its jump lands on %s, so a match opens nothing", filepath.Base(auth[next].Module))
	}
	return nil
}

func (r Rule) mayAskPassword() bool {
	if r.Type == "@include" {
		return strings.Contains(r.Module, "auth")
	}
	return r.includes() || slices.ContainsFunc([]string{"pam_unix.so", "pam_sss.so", "pam_systemd_home.so"}, r.loads)
}

func (r Rule) isNologin() bool  { return r.loads("pam_nologin.so") }
func (r Rule) isFaillock() bool { return r.loads("pam_faillock.so") }

// refusesLocked is false for the line that only counts a failure.
func (r Rule) refusesLocked() bool {
	return r.isFaillock() && !r.has("authfail") && r.Control != "optional"
}

// AuditAll returns, for each file that holds a line of keyprint's, the first
// fault in any service that runs it, or nil.
func AuditAll(services map[string][]Rule) map[string]error {
	files := map[string]error{}
	for _, name := range slices.Sorted(maps.Keys(services)) {
		err := Audit(services[name])
		for _, r := range services[name] {
			if !r.Ours() {
				continue
			}
			var fault error
			if err != nil && strings.HasPrefix(err.Error(), r.place()+":") {
				fault = fmt.Errorf("in the service %s, %w", name, err)
			}
			files[r.File] = cmp.Or(files[r.File], fault)
		}
	}
	return files
}
