package main

import (
	"bytes"
	"fmt"
	"image"
	"image/jpeg"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"keyprint/internal/synth"
	"keyprint/internal/synth/dataset"
	"keyprint/internal/testenv"
)

// TestStressImagesAsPeopleSaveThem enrols clean pictures of each trait, and
// probes with one picture in many forms, through feed and through eval.
func TestStressImagesAsPeopleSaveThem(t *testing.T) {
	scriptDir := t.TempDir()
	for trait, draw := range map[string]func(identity, capture uint64) *image.Gray{"palm": synth.Palm, "finger": synth.Finger, "vein": synth.Vein, "iris": synth.Eye} {
		dir, probe := t.TempDir(), draw(1, 5)
		for capture := range uint64(5) {
			testenv.Must(t, dataset.Write(filepath.Join(dir, "1", fmt.Sprintf("S1-%d.png", capture)), draw(1, capture)))
		}
		var lossy bytes.Buffer
		testenv.Must(t, jpeg.Encode(&lossy, probe, &jpeg.Options{Quality: 90}))
		forms := testenv.ImageForms(t, probe)
		forms["0.JPG"] = lossy.Bytes()
		names := slices.Sorted(maps.Keys(forms))[:testenv.Times(2, len(forms))] // JPEG and 10 bits come first

		script := fmt.Sprintf("status 0 keyprint feed %[1]s %[2]s/1/S1-*.png && keyprint enroll %[1]s\n", trait, dir)
		for _, name := range names {
			path := filepath.Join(dir, "1", "s2-"+name)
			testenv.Write(t, path, string(forms[name]))
			script += fmt.Sprintf("status 0 keyprint feed %s %s && keyprint verify\n", trait, path)
		}
		stranger := filepath.Join(dir, "2", "s2-12.png")
		testenv.Write(t, stranger, string(testenv.ImageForms(t, draw(2, 0))["12.png"]))
		for _, stray := range []string{"README.txt", "1/Thumbs.db", "1/._s2-0.JPG", "1/.DS_Store", "__MACOSX/1.png", "@eaDir/1.png", "1/old.png/1.png"} {
			testenv.Write(t, filepath.Join(dir, stray), "stray")
		}
		testenv.Write(t, filepath.Join(scriptDir, trait+".txtar"), script+strings.Join([]string{
			fmt.Sprintf("status 1 keyprint feed %s %s && keyprint verify", trait, stranger),
			fmt.Sprintf("status 0 keyprint eval %s %s --enroll 5 --json", trait, dir),
			fmt.Sprintf(`stdout '"genuine": %d,'`, len(names)),
			`stdout '"impostor": 1,'`, `stdout '"false_rejects": 0,'`, `stdout '"false_accepts": 0,'`, `! stdout unreadable`,
		}, "\n"))
	}
	scripts(t, scriptDir)
}
