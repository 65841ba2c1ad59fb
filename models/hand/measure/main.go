// Measure gives the figures in docs/hand.md. It writes nothing.
//
//	go run ./models/hand/measure [-only gesture|palm|limits] MODELS DATA
//
// DATA holds hand-11k, face-nuaa-live, face-nuaa-print, face-lfw, palm-tongji
// and palm-iitd.
package main

import (
	"errors"
	"flag"
	"fmt"
	"image"
	"os"
	"path/filepath"

	"keyprint/internal/imagefile"
	"keyprint/models"
	"keyprint/models/hand"
	"keyprint/models/onnx"
)

func main() {
	only := flag.String("only", "", "run one `part`: gesture, palm or limits")
	runtime := flag.String("runtime", "bin/libonnxruntime.so", "the `path` of ONNX Runtime")
	flag.Parse()
	if err := run(flag.Args(), *only, *runtime); err != nil {
		fmt.Fprintln(os.Stderr, "measure:", err)
		os.Exit(2)
	}
}

func run(args []string, only, runtime string) error {
	if len(args) != 2 {
		return errors.New("name the folder of models and the folder of image sets")
	}
	finder, err := hand.Open(onnx.Source{Dir: args[0], Runtime: runtime})
	if err != nil {
		return err
	}
	defer finder.Close()
	b := bench{finder, args[1]}
	switch only {
	case "":
		return errors.Join(b.gesture(), b.palm(), b.limits())
	case "gesture":
		return b.gesture()
	case "palm":
		return b.palm()
	case "limits":
		return b.limits()
	}
	return fmt.Errorf("there is no part called %q", only)
}

type bench struct {
	finder *hand.Finder
	data   string
}

// A photo is an image and its path within its set, such as 0001/01.jpg.
type photo struct {
	name string
	img  image.Image
}

func (p photo) subject() string { return filepath.Dir(p.name) }

// read returns a set's images in order of name.
func (b bench) read(set string) ([]photo, error) {
	paths, _ := filepath.Glob(filepath.Join(b.data, set, "*", "*"))
	if len(paths) == 0 {
		return nil, fmt.Errorf("%s has no images of %s", b.data, set)
	}
	var photos []photo
	for _, path := range paths {
		img, err := imagefile.Read(path)
		if err != nil {
			return nil, err
		}
		photos = append(photos, photo{filepath.Join(filepath.Base(filepath.Dir(path)), filepath.Base(path)), img})
	}
	return photos, nil
}

// A tally counts outcomes: "ok", or a hint's code.
type tally map[string]int

// add passes on an error that is no hint.
func (t tally) add(err error) error {
	if hint, ok := errors.AsType[*models.Hint](err); ok {
		t[hint.Code]++
		return nil
	}
	t["ok"]++
	return err
}

func (t tally) String() string {
	var all int
	for _, n := range t {
		all += n
	}
	return fmt.Sprintf("%d of %d %v", t["ok"], all, map[string]int(t))
}
