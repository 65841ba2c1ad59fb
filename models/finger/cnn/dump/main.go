// Dump prints the crops that train/cnn_bch.py learns from, as signed bytes.
//
//	dump FIRST COUNT  four aligned touches of each of COUNT synthetic fingers
//	dump DIR          the first five images of each DIR/<subject>, for the paper's protocol
package main

import (
	"bufio"
	"errors"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"keyprint/internal/imagefile"
	"keyprint/internal/synth"
	"keyprint/models/finger/cnn/internal/region"
	"keyprint/models/finger/internal/ridge"
)

// train/cnn_bch.py has the same numbers.
const (
	side              = 72 // cells, which leaves room to move a crop
	unit              = 40 // a byte's value for 1
	touches, enrolled = 4, 5
)

var out = bufio.NewWriter(os.Stdout)

func main() {
	err := errors.New("usage: dump FIRST COUNT, or dump DIR")
	switch args := os.Args[1:]; len(args) {
	case 1:
		err = folder(args[0])
	case 2:
		first, badFirst := strconv.ParseUint(args[0], 10, 64)
		count, badCount := strconv.ParseUint(args[1], 10, 64)
		if err = errors.Join(badFirst, badCount); err == nil {
			for i := range count {
				synthetic(synth.NewFingertip(first + i))
			}
		}
	}
	if err = errors.Join(err, out.Flush()); err != nil {
		log.Fatal(err)
	}
}

// synthetic centres every touch on the skin at which the first had its reference point.
func synthetic(tip *synth.Fingertip) {
	var skin synth.Point
	for capture, done := uint64(0), 0; done < touches; capture++ {
		press := tip.PressRoughly
		if done%2 == 0 {
			press = tip.Press
		}
		touch := press(capture)
		m, err := region.Read(touch.Image, synth.FingerDPI)
		if err != nil {
			continue
		}
		if done == 0 {
			at := ridge.Scale(region.Reference(m), ridge.Pitch)
			skin = touch.ToSkin(synth.Point{X: float64(real(at)), Y: float64(imag(at))})
		}
		at := touch.ToImage(skin)
		write(m, complex64(complex(at.X, at.Y)/ridge.Pitch), ridge.Turn(touch.Turn))
		done++
	}
}

// folder repeats a subject's good images in place of any that are refused.
func folder(dir string) error {
	subjects, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, subject := range subjects {
		files, _ := os.ReadDir(filepath.Join(dir, subject.Name())) // a plain file is no subject
		if len(files) < enrolled {
			continue
		}
		var prints []*ridge.Map
		for _, file := range files[:enrolled] {
			img, err := imagefile.Read(filepath.Join(dir, subject.Name(), file.Name()))
			if err != nil {
				return err
			}
			if m, err := region.Read(img, 0); err == nil {
				prints = append(prints, m)
			}
		}
		if prints == nil {
			return fmt.Errorf("%s has no usable print", subject.Name())
		}
		for i := range enrolled {
			m := prints[i%len(prints)]
			write(m, region.Reference(m), 1)
		}
	}
	return nil
}

func write(m *ridge.Map, centre, turn complex64) {
	crop := make([]float32, region.Planes*side*side)
	region.Crop(crop, m, centre, turn, side, 1)
	for _, v := range crop {
		_ = out.WriteByte(byte(int8(min(max(math.Round(float64(v*unit)), -127), 127)))) // Flush reports it
	}
}
