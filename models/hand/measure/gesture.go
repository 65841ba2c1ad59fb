package main

import (
	"fmt"
	"image"
	"math/rand/v2"

	"golang.org/x/image/draw"

	"keyprint/models/hand/handtest"
)

// gesture counts raised hands where there are some, and lists them where there should be few.
func (b bench) gesture() error {
	hands, err := b.read("hand-11k")
	if err != nil {
		return err
	}
	scenes, err := b.read("face-nuaa-live")
	if err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(2, 2))
	for _, size := range []image.Point{{640, 480}, {1280, 720}} {
		t := tally{}
		for i, p := range hands {
			scene := image.NewRGBA(image.Rectangle{Max: size})
			from := scenes[i%len(scenes)].img
			draw.ApproxBiLinear.Scale(scene, scene.Rect, from, from.Bounds(), draw.Src, nil)
			_, err := b.finder.Raised(handtest.Beside(scene, p.img, handtest.Place{
				X: 0.2 + 0.6*float64(i%2), Y: 0.35 + 0.3*rng.Float64(), Size: 0.3 + 0.2*rng.Float64(),
				Turn: 360 * rng.Float64(), Mirror: rng.IntN(2) == 0,
			}))
			if err := t.add(err); err != nil {
				return err
			}
		}
		fmt.Printf("hands beside faces, %d×%d: %v\n", size.X, size.Y, t)
	}
	for _, set := range []string{"face-nuaa-live", "face-nuaa-print", "face-lfw"} {
		photos, err := b.read(set)
		if err != nil {
			return err
		}
		t := tally{}
		for _, p := range photos {
			if set == "face-lfw" {
				// At a webcam's size, so that the least size of a hand hides nothing.
				p.img = handtest.Turned(p.img, 2, 0, false)
			}
			box, err := b.finder.Raised(p.img)
			if err == nil {
				fmt.Printf("  %s/%s: %v\n", set, p.name, box)
			}
			if err := t.add(err); err != nil {
				return err
			}
		}
		fmt.Printf("%s: %v\n", set, t)
	}
	return nil
}
