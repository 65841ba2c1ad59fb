package dataset

import (
	"bytes"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestDrawWritesEachTraitFromTheFirstSubject(t *testing.T) {
	for trait, generate := range generators {
		dir := t.TempDir()
		if err := (Set{trait, 7, 2, 2}).Draw(dir); err != nil {
			t.Fatal(err)
		}
		files, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
		if got := strings.ReplaceAll(strings.Join(files, " "), dir+"/", ""); got != "7/1.png 7/2.png 8/1.png 8/2.png" {
			t.Fatalf("%s: wrote %s", trait, got)
		}
		file, err := os.ReadFile(files[2])
		if err != nil {
			t.Fatal(err)
		}
		if img, err := png.Decode(bytes.NewReader(file)); err != nil || !reflect.DeepEqual(img, generate(8, 1)) {
			t.Errorf("%s: 8/1.png is not capture 1 of identity 8 (error: %v)", trait, err)
		}
	}
}

func TestDrawNamesWhatIsWrong(t *testing.T) {
	for set, want := range map[Set]string{
		{"ear", 1, 1, 1}:   `no synthetic "ear": choose from `,
		{"palm", -1, 1, 1}: "0 or more",
		{"palm", 1, 0, 1}:  "1 or more",
		{"palm", 1, 1, 0}:  "1 or more",
	} {
		if err := set.Draw(t.TempDir()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", set, err, want)
		}
	}
}
