// Command manual writes the man pages and the shell completions, laid out as
// in /usr/share. The pages come from the commands' help and from docs/, so
// they cannot disagree with those. It runs in the repository's top folder.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/cpuguy83/go-md2man/v2/md2man"
	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"

	"keyprint/internal/cli"
	"keyprint/packaging"
)

const seeAlso = "\n# SEE ALSO\n\n**keyprint**(1), **keyprintd**(8), **pam_keyprint**(8), **keyprint.toml**(5), **keyprint-fprintd**(7), /usr/share/doc/keyprint\n"

var pages = []struct{ name, section, summary, source, more string }{
	{"keyprintd", "8", "the biometric login daemon", "packaging/manual/keyprintd.md", ""},
	{"pam_keyprint", "8", "PAM module for biometric login", "docs/pam.md", ""},
	{"keyprint-fprintd", "7", "keyprint in fprintd's place", "docs/fprintd.md", ""},
	{"keyprint.toml", "5", "the settings in /etc/keyprint/config.toml", "docs/configuration.md", "\n# DEFAULTS\n\n```\n" + packaging.Config + "```\n"},
}

// A share is the folder that is written.
type share string

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: manual FOLDER")
		os.Exit(2)
	}
	s, root := share(os.Args[1]), cli.Commands()
	if err := errors.Join(s.commandPages(root), s.otherPages(), s.completions(root)); err != nil {
		fmt.Fprintln(os.Stderr, "manual:", err)
		os.Exit(1)
	}
}

func (s share) commandPages(cmd *cobra.Command) error {
	var roff bytes.Buffer
	cmd.DisableAutoGenTag = true
	if err := doc.GenMan(cmd, &doc.GenManHeader{Section: "1", Source: "keyprint"}, &roff); err != nil {
		return err
	}
	err := s.page(strings.ReplaceAll(cmd.CommandPath(), " ", "-"), "1", roff.Bytes())
	for _, sub := range cmd.Commands() {
		if sub.IsAvailableCommand() {
			err = errors.Join(err, s.commandPages(sub))
		}
	}
	return err
}

func (s share) otherPages() error {
	for _, p := range pages {
		text, err := os.ReadFile(p.source)
		if err != nil {
			return err
		}
		_, body, _ := strings.Cut(string(text), "\n") // the title
		head := fmt.Sprintf("%% %q %q \"\" \"keyprint\"\n\n# NAME\n\n%s - %s\n\n# DESCRIPTION\n", strings.ToUpper(p.name), p.section, p.name, p.summary)
		if err := s.page(p.name, p.section, md2man.Render([]byte(head+withoutTables(body)+p.more+seeAlso))); err != nil {
			return err
		}
	}
	return nil
}

// withoutTables turns each row into a list item, since the tables are too wide for a terminal.
func withoutTables(markdown string) string {
	var out strings.Builder
	var heads []string
	for line := range strings.Lines(markdown) {
		cells := strings.Split(strings.Trim(line, "| \n"), " | ")
		switch {
		case !strings.HasPrefix(line, "|"):
			heads = nil
			out.WriteString(line)
		case heads == nil:
			heads = cells
		case !strings.HasPrefix(line, "|-"):
			for i := 1; i < min(len(cells), len(heads)) && len(heads) > 2; i++ {
				cells[i] = heads[i] + ": " + cells[i]
			}
			fmt.Fprintf(&out, "%s\n: %s.\n\n", cells[0], strings.Join(cells[1:], ". "))
		}
	}
	return out.String()
}

func (s share) completions(root *cobra.Command) error {
	var bash, zsh, fish bytes.Buffer
	if err := errors.Join(root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh), root.GenFishCompletion(&fish, true)); err != nil {
		return err
	}
	return errors.Join(
		s.write("bash-completion/completions/keyprint", bash.Bytes()),
		s.write("zsh/vendor-completions/_keyprint", zsh.Bytes()),
		s.write("fish/vendor_completions.d/keyprint.fish", fish.Bytes()))
}

func (s share) page(name, section string, roff []byte) error {
	var packed bytes.Buffer
	w, err := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if err != nil {
		return err
	}
	_, err = w.Write(roff)
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	return s.write(fmt.Sprintf("man/man%s/%s.%s.gz", section, name, section), packed.Bytes())
}

func (s share) write(name string, data []byte) error {
	path := filepath.Join(string(s), name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o644)
}
