package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"keyprint/internal/eval"
	"keyprint/internal/pipeline"
)

func (a *app) eval() *cobra.Command {
	var scheme, report string
	var options eval.Options
	cmd := &cobra.Command{
		Use:   "eval TRAIT DIR",
		Short: "Measure error rates on DIR/<subject>/<image>, at the shipped threshold",
		Long: "Enrols each subject's first images and tries every other image on every enrolment,\n" +
			"through the same pipeline as a login. It needs no daemon, and stores nothing.",
		Args: needs(cobra.ExactArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if options.Trait, err = new(pipeline.Library).Trait(strings.ToLower(args[0]), scheme); err != nil {
				return err
			}
			// A mistyped path should not cost the whole run.
			if _, err := os.Stat(filepath.Dir(report)); err != nil {
				return fmt.Errorf("cannot write the report: %w", err)
			}
			var line statusLine
			options.Dir, options.Progress = args[1], evalProgress(&line)
			result, err := eval.Run(cmd.Context(), options)
			line.clear()
			if err != nil {
				return err
			}
			var printed error
			err = a.report(result, func() { printed = result.WriteText(os.Stdout) })
			return errors.Join(err, printed, writeReport(report, result))
		},
	}
	cmd.Flags().IntVar(&options.Enroll, "enroll", eval.DefaultEnroll, "enrol each subject's first `N` images")
	cmd.Flags().StringVar(&scheme, "scheme", pipeline.DefaultScheme, "protect with this `scheme`")
	cmd.Flags().StringVar(&report, "report", "", "write the score distributions and the DET curve to this HTML `file`")
	return cmd
}

// evalProgress draws a bar on a terminal, and else prints a line for each quarter.
func evalProgress(line *statusLine) func(stage string, done, total int) {
	onTerminal := term.IsTerminal(int(os.Stderr.Fd()))
	return func(stage string, done, total int) {
		if onTerminal {
			line.show(bar(done, total) + " " + stage)
		} else if done > 0 && 4*done/total != 4*(done-1)/total {
			fmt.Fprintf(os.Stderr, "%s: %d of %d\n", stage, done, total)
		}
	}
}

func writeReport(path string, result *eval.Result) error {
	if path == "" {
		return nil
	}
	var page strings.Builder
	if err := result.WriteHTML(&page); err != nil {
		return err
	}
	return renameio.WriteFile(path, []byte(page.String()), 0o644, renameio.WithTempDir(filepath.Dir(path)))
}
