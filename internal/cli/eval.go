package cli

import (
	"cmp"
	"errors"
	"fmt"
	"image/color"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"keyprint/internal/eval"
	"keyprint/internal/imagefile"
	"keyprint/internal/layout"
	"keyprint/internal/pipeline"
	"keyprint/models/onnx"
	"keyprint/sensors"
)

func (a *app) eval() *cobra.Command {
	var scheme, report string
	var whole bool
	var options eval.Options
	cmd := &cobra.Command{
		Use:   "eval TRAIT DIR...",
		Short: "Measure error rates on DIR/<subject>/<image>, at the shipped threshold",
		Long: "Enrols each subject's first images and tries every other image on every enrolment,\n" +
			"through the same pipeline as a login. It needs no daemon, and stores nothing.\n" +
			"Traits joined by +, such as face+iris, take a folder each, and their subjects are paired.\n\n" + schemeHelp(),
		Args: needs(cobra.MinimumNArgs(2)),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			library := &pipeline.Library{Source: onnx.Source{Dir: layout.Models()}}
			trait, dirs, err := foldersOf(args[0], args[1:])
			if err != nil {
				return err
			}
			view := sensors.Info{Cropped: !whole}
			if !cmd.Flags().Changed("whole-frames") {
				view.Cropped = looksCropped(dirs[max(slices.Index(pipeline.Parts(trait), pipeline.Palm), 0)])
			}
			if options.Trait, err = library.Trait(trait, cmp.Or(scheme, pipeline.DefaultScheme), view); err != nil {
				return err
			}
			// A mistyped path should not cost the whole run.
			if _, err := os.Stat(filepath.Dir(report)); err != nil {
				return fmt.Errorf("cannot write the report: %w", err)
			}
			var line statusLine
			options.Dir, options.Paired, options.Progress = dirs[0], dirs[1:], evalProgress(&line)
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
	schemeFlag(cmd, &scheme)
	cmd.Flags().BoolVar(&whole, "whole-frames", false, "palms are whole hands, not crops (the default is so if the first image is in colour and not small)")
	cmd.Flags().Float64Var(&options.DPI, "dpi", 0, "the fingerprints' `resolution`, if it is known")
	cmd.Flags().BoolVar(&options.Keys, "keys", false, "also measure unknown keys, revocation and linkability")
	cmd.Flags().BoolVar(&options.Bits, "bits", false, "also measure the accept rate at other message lengths")
	cmd.Flags().StringVar(&report, "report", "", "write the summary and its plots to this HTML `file`")
	return cmd
}

// foldersOf returns the traits' name as records have it, and their folders in that order.
func foldersOf(typed string, given []string) (trait string, dirs []string, err error) {
	if trait, err = pipeline.Canonical(typed); err != nil {
		return "", nil, err
	}
	parts := pipeline.Parts(strings.ToLower(typed))
	if len(parts) != len(given) {
		return "", nil, fmt.Errorf("each trait takes one folder: %s needs %d, not %d", trait, len(parts), len(given))
	}
	for _, part := range pipeline.Parts(trait) {
		dirs = append(dirs, given[slices.Index(parts, part)])
	}
	return trait, dirs, nil
}

// looksCropped judges by the first image: a camera's frame of a hand is in
// colour and at least VGA's 480 pixels high, and a cut-out palm is neither.
func looksCropped(dir string) bool {
	files, _ := fs.Glob(os.DirFS(dir), "*/*") // the evaluation reports a bad folder
	for _, file := range files {
		if img, err := imagefile.Read(filepath.Join(dir, file)); err == nil {
			size := img.Bounds().Size()
			return img.ColorModel() == color.GrayModel || min(size.X, size.Y) < 480
		}
	}
	return true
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
