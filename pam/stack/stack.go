// Package stack reads PAM service files as libpam does, and finds lines of
// keyprint's that could lock a user out or let one in. It never writes them.
package stack

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Module is the file name of keyprint's PAM module.
const Module = "pam_keyprint.so"

// maxIncludes ends a file that includes itself.
const maxIncludes = 16

// A Rule is one logical line.
type Rule struct {
	// File is empty unless the rule was loaded. Line counts from 1.
	File string
	Line int
	// Type is "auth", "session" and so on, or "@include", which has only a Module.
	Type, Control, Module string
	Args                  []string
	// Depth counts the substacks that the rule is in.
	Depth int
}

// Ours reports whether the rule loads keyprint's module.
func (r Rule) Ours() bool { return r.loads(Module) }

func (r Rule) loads(module string) bool { return filepath.Base(r.Module) == module }

func (r Rule) has(arg string) bool {
	return slices.ContainsFunc(r.Args, func(a string) bool { return strings.EqualFold(a, arg) })
}

func (r Rule) includes() bool {
	return r.Type == "@include" || r.Control == "include" || r.Control == "substack"
}

// place names the rule in a message.
func (r Rule) place() string { return strings.TrimSpace(r.File + " line " + strconv.Itoa(r.Line)) }

// Parse returns a file's rules.
func Parse(text string) []Rule {
	word := regexp.MustCompile(`\[(?:\\\]|[^\]])*\]|[^ \t]+`)
	var rules []Rule
	pending, first := "", 0
	for i, line := range strings.Split(text, "\n") {
		line, _, commented := strings.Cut(line, "#")
		if strings.Trim(line, " \t") == "" {
			continue // even within a rule
		}
		if pending == "" {
			first = i + 1
		}
		if start, continued := strings.CutSuffix(strings.TrimRight(line, " \t"), `\`); continued && !commented {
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
			rules = append(rules, Rule{Line: first, Type: kind, Control: strings.ToLower(words[1]), Module: words[2], Args: words[3:]})
		}
	}
	return rules
}

// Services returns the rules of every file in the folders, by name, with what
// they include in place. An earlier folder hides a later one's file of that
// name. What cannot be read is left out.
func Services(dirs ...string) map[string][]Rule {
	// Editors and package managers leave these copies, which no program runs.
	leftover := regexp.MustCompile(`(~|\.(pam-old|pam-new|dpkg-\w+|rpmnew|rpmsave|pacnew|pacsave|bak|orig))$`)
	services := map[string][]Rule{}
	for _, dir := range dirs {
		files, _ := os.ReadDir(dir)
		for _, file := range files {
			if !leftover.MatchString(file.Name()) {
				services[file.Name()], _ = load(dirs, file.Name(), "", 0, maxIncludes)
			}
		}
	}
	return services
}

// load returns a file's rules of one type, or of all if that is empty.
func load(dirs []string, name, kind string, depth, includes int) (rules []Rule, found bool) {
	if filepath.IsAbs(name) {
		dirs = append([]string{"/"}, dirs...)
	}
	for _, dir := range dirs {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil || includes == 0 {
			continue
		}
		for _, r := range Parse(string(text)) {
			r.File, r.Depth = filepath.Join(dir, name), depth
			if kind == "" || r.Type == kind || r.Type == "@include" {
				rules = append(rules, expand(dirs, r, kind, includes-1)...)
			}
		}
		return rules, true
	}
	return nil, false
}

// expand keeps a substack's own line, since a jump counts the whole of it as one.
func expand(dirs []string, r Rule, kind string, includes int) []Rule {
	if !r.includes() {
		return []Rule{r}
	}
	if r.Type != "@include" {
		kind = r.Type
	}
	if r.Control == "substack" {
		inner, _ := load(dirs, r.Module, kind, r.Depth+1, includes)
		return append([]Rule{r}, inner...)
	}
	if inner, found := load(dirs, r.Module, kind, r.Depth, includes); found {
		return inner
	}
	return []Rule{r}
}
