package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/spf13/cobra"

	"keyprint/internal/layout"
	"keyprint/models/fetch"
	"keyprint/models/manifest"
)

func (a *app) models() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "models",
		Short: "Get and check the pretrained networks for faces and hands",
		Long:  "They lie in " + layout.ModelsDir + ", or in $" + layout.ModelsEnv + " for the sandbox and eval.",
		Args:  needs(cobra.NoArgs),
		RunE:  func(*cobra.Command, []string) error { return a.listModels() },
	}
	var from string
	get := &cobra.Command{
		Use:   "fetch",
		Short: "Download the files that are missing or damaged, and check their hashes",
		Args:  needs(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			fetched, err := fetchModels(cmd.Context(), from)
			if err != nil {
				return err
			}
			return a.report(map[string][]string{"fetched": fetched}, func() {
				say("All %d models are in %s; %d had to be fetched.", len(manifest.Files), layout.Models(), len(fetched))
			})
		},
	}
	get.Flags().StringVar(&from, "from", "", "copy them from this `folder` instead")
	cmd.AddCommand(get, &cobra.Command{Use: "list", Short: "Show each file's state, makers and licence", Args: cmd.Args, RunE: cmd.RunE})
	return cmd
}

func (a *app) listModels() error {
	type listed struct {
		manifest.File
		State string `json:"state"`
	}
	var list []listed
	for _, f := range manifest.Files {
		state := "ok"
		if _, err := f.Read(layout.Models()); errors.Is(err, manifest.ErrMissing) {
			state = "missing"
		} else if err != nil {
			state = "damaged"
		}
		list = append(list, listed{f, state})
	}
	return a.report(list, func() {
		for _, l := range list {
			say("%-7s  %s: %s; %s; training data: %s", l.State, l.Name, l.Makers, l.Licence, l.TrainedOn)
		}
	})
}

func fetchModels(ctx context.Context, folder string) ([]string, error) {
	source := fetch.Download
	if folder != "" {
		source = fetch.Folder(folder)
	}
	var line statusLine
	defer line.clear()
	fetched := []string{}
	for _, f := range manifest.Files {
		did, err := fetch.Install(ctx, f, source, layout.Models(), &byteBar{line: &line, file: f})
		if errors.Is(err, fs.ErrPermission) {
			return nil, fmt.Errorf("%w: run it with sudo, or set %s to a folder of your own", err, layout.ModelsEnv)
		}
		if err != nil {
			return nil, err
		}
		if did {
			fetched = append(fetched, f.Name)
		}
	}
	return fetched, nil
}

type byteBar struct {
	line *statusLine
	file manifest.File
	done int
}

func (b *byteBar) Write(p []byte) (int, error) {
	b.done += len(p)
	b.line.show(bar(b.done>>10, int(b.file.Size>>10)) + " KB  " + b.file.Name)
	return len(p), nil
}
