package main

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"keyprint/internal/cli"
	"keyprint/internal/testenv"
)

// cited calls check with the first group of each match in the README and docs/.
func cited(t *testing.T, pattern string, check func(page, text string) bool) {
	t.Helper()
	pages, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md")) // the pattern is well formed
	count := 0
	for _, page := range append(pages, filepath.Join(testenv.Root(), "README.md")) {
		for _, text := range groups(pattern, string(testenv.Read(t, page))) {
			if count++; !check(page, text) {
				t.Errorf("%s cites %q, which does not exist", filepath.Base(page), text)
			}
		}
	}
	if count == 0 {
		t.Errorf("no page matches %s", pattern)
	}
}

func groups(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func TestEveryLinkResolves(t *testing.T) {
	punctuation := regexp.MustCompile(`[^\w -]`)
	cited(t, `\]\(([^):]+)\)`, func(page, link string) bool {
		file, anchor, _ := strings.Cut(link, "#")
		if file != "" {
			page = filepath.Join(filepath.Dir(page), file)
		}
		if _, err := os.Stat(page); err != nil || anchor == "" {
			return err == nil
		}
		return slices.ContainsFunc(groups(`(?m)^#+ (.*)`, string(testenv.Read(t, page))), func(heading string) bool {
			return strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-") == anchor
		})
	})
}

func TestEveryCitedTestExists(t *testing.T) {
	// The pages also name this prefix.
	names := []string{"TestStress"}
	testenv.Must(t, filepath.WalkDir(testenv.Root(), func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case d.IsDir() && slices.Contains([]string{".git", "build"}, d.Name()):
			return fs.SkipDir
		case strings.HasSuffix(path, "_test.go"):
			names = append(names, groups(`(?m)^func (\w+)`, string(testenv.Read(t, path)))...)
		}
		return err
	}))
	cited(t, `\b((?:Test|Fuzz|Benchmark)[A-Z]\w+)`, func(_, name string) bool { return slices.Contains(names, name) })
}

func TestEveryCitedCommandExists(t *testing.T) {
	// A command stands in backquotes, or on an indented line.
	const start = "(?m)(?:`|^    )(?:sudo )?"
	targets := strings.Fields(strings.Join(groups(`(?m)^([a-z -]+):`, string(testenv.Read(t, filepath.Join(testenv.Root(), "Makefile")))), " "))
	cited(t, start+`make ([a-z-]+)`, func(_, target string) bool { return slices.Contains(targets, target) })
	cited(t, "[ `]"+`((?:\./|scripts/)[a-z]\w*[\w/-]*(?:\.sh)?)`, func(_, path string) bool {
		_, err := os.Stat(filepath.Join(testenv.Root(), path))
		return err == nil || strings.HasPrefix(path, "./build/")
	})
	cited(t, start+"keyprint ([a-z][^`#\n]*)", func(_, line string) bool {
		if strings.Contains(line, " rotation") {
			return true // a scheme's label
		}
		cmd, rest, err := cli.Commands().Find(strings.Fields(line))
		if err != nil || cmd.HasSubCommands() && len(rest) > 0 {
			return false
		}
		return !slices.ContainsFunc(groups(`--([a-z-]+)`, line), func(flag string) bool { return flag != "help" && cmd.Flag(flag) == nil })
	})
}
