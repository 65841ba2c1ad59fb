// Command papers makes the tables of docs/papers.md with `keyprint eval`. It keeps
// each row's result and report, so that some rows can be measured again by themselves.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"keyprint/internal/eval"
	"keyprint/internal/layout"
)

var (
	program = flag.String("keyprint", "bin/keyprint", "the `program` to measure")
	shared  = flag.String("shared", "../shared", "the `folder` of real images and models")
	out     = flag.String("out", "build/papers", "the `folder` for each row's result and report")
	only    = flag.String("only", "", "measure only the rows whose name, such as vein.soft-bch, matches this `expression`")
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("papers: ", err)
	}
}

func run() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(*out, 0o750); err != nil {
		return err
	}
	var rows []row
	for _, c := range comparisons {
		for _, scheme := range c.schemes {
			name := c.trait + "." + strings.ReplaceAll(scheme, "/", "-")
			path := filepath.Join(*out, name)
			if wanted.MatchString(name) {
				log.Print("measuring ", name)
				if err := c.measure(ctx, scheme, path); err != nil {
					return fmt.Errorf("%s: %w", name, err)
				}
			}
			r := row{comparison: c}
			data, err := os.ReadFile(path + ".json")
			if errors.Is(err, fs.ErrNotExist) {
				continue
			}
			if r.Result = new(eval.Result); err == nil {
				err = json.Unmarshal(data, r.Result)
			}
			if err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			rows = append(rows, r)
		}
	}
	_, err = fmt.Print(tables(rows))
	return err
}

func (c comparison) measure(ctx context.Context, scheme, path string) error {
	args := []string{"eval", c.trait}
	for _, sets := range c.sets {
		dir, err := os.MkdirTemp("", "keyprint-papers-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir) //nolint:errcheck // it holds only links
		if dir, err = gather(sets, dir); err != nil {
			return err
		}
		args = append(args, dir)
	}
	args = append(args, "--scheme", scheme, "--enroll", strconv.Itoa(c.enroll), "--keys", "--bits="+strconv.FormatBool(c.bits), "--json", "--report", path+".html")
	cmd := exec.CommandContext(ctx, *program, args...)
	cmd.Env = append([]string{layout.ModelsEnv + "=" + filepath.Join(*shared, "models")}, os.Environ()...)
	cmd.Stderr = os.Stderr
	result, err := cmd.Output()
	if err != nil {
		return err
	}
	return os.WriteFile(path+".json", result, 0o600)
}

// gather returns the folder of the one set that matches a pattern, or links the subjects of several into spare.
func gather(pattern, spare string) (string, error) {
	data, err := filepath.Abs(filepath.Join(*shared, "data"))
	if err != nil {
		return "", err
	}
	if !strings.Contains(pattern, "*") {
		return filepath.Join(data, pattern), nil
	}
	subjects, err := fs.Glob(os.DirFS(data), pattern+"/*")
	if err != nil || len(subjects) == 0 {
		return "", fmt.Errorf("%s has no set named like %s", data, pattern)
	}
	for _, subject := range subjects {
		if err := os.Symlink(filepath.Join(data, subject), filepath.Join(spare, strings.ReplaceAll(subject, "/", "-"))); err != nil {
			return "", err
		}
	}
	return spare, nil
}
