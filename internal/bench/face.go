package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"

	"golang.org/x/image/draw"

	"keyprint/internal/imagefile"
	"keyprint/internal/layout"
	"keyprint/models/hand/handtest"
	"keyprint/sensors"
)

const howdyPython = "build/howdy/bin/python"

func faceSections(scratch string) ([]section, error) {
	frames, hands := glob("data/face-nuaa-live/0003/*"), glob("data/hand-11k/0008-l/*")
	if len(frames) == 0 {
		return []section{{"face", skip("real faces and the models")}}, nil
	}
	if err := os.Setenv(layout.ModelsEnv, filepath.Join(*shared, "models")); err != nil {
		return nil, err
	}
	w := workload{title: "face (NUAA, 640×480)", trait: "face", sensor: sensors.Camera, largeName: "1920×1080 frame"}
	w.enrol, w.genuine, w.impostor = frames[:5], frames[5:10], glob("data/face-nuaa-live/0005/0*")
	var err error
	if w.large, err = remake(scratch, w.genuine, enlarged(image.Pt(1920, 1080))); err != nil {
		return nil, err
	}
	hand, err := imagefile.Read(hands[0])
	if err != nil {
		return nil, err
	}
	withHand, err := remake(scratch, frames[:10], func(scene image.Image) image.Image {
		return handtest.Beside(scene, hand, handtest.Place{Turn: 180})
	})
	if err != nil {
		return nil, err
	}

	sudo := func(m *machine) error {
		m.service = "sudo"
		feed := m.feeding(w.sensor, withHand[5:])
		return errors.Join(
			row("PAM, face and a raised hand", *trials, true, feed, m.viaPAM),
			row("the same, daemon not yet started", few(), true, m.cold(feed), m.viaPAM),
			m.enrol("palm", w.sensor, withHand[:5]),
			os.WriteFile(m.In("config.toml"), []byte(`policy.face.elevate = "no"`), 0o600),
			row("PAM, face and an enrolled palm", *trials, true, feed, m.viaPAM),
			m.footprint(),
		)
	}
	return append(w.sections(),
		section{"face and hand for sudo, swtpm", w.on(0, sudo)},
		section{"peer: Howdy's steps in a fresh Python process", func(ctx context.Context) error { return howdy(ctx, scratch, w) }},
	), nil
}

// howdy's probe is an enrolled frame, since it rejects many others. Its time is the same either way.
func howdy(ctx context.Context, scratch string, w workload) error {
	if _, err := os.Stat(howdyPython); os.IsNotExist(err) {
		return skip("scripts/peers.sh to have run")(ctx)
	}
	run := func(job string, files ...string) *exec.Cmd {
		return exec.CommandContext(ctx, howdyPython, append([]string{"internal/bench/howdy.py", job, filepath.Join(scratch, "howdy.npy")}, files...)...)
	}
	if out, err := run("enrol", w.enrol...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return row("process start to verdict, match", few(), true, nothing, func() (bool, error) { return true, run("verify", w.enrol[0]).Run() })
}

// enlarged fills the height of a frame of that size.
func enlarged(size image.Point) func(image.Image) image.Image {
	return func(img image.Image) image.Image {
		frame := image.NewRGBA(image.Rectangle{Max: size})
		margin := (size.X - size.Y*img.Bounds().Dx()/img.Bounds().Dy()) / 2
		draw.BiLinear.Scale(frame, image.Rect(margin, 0, size.X-margin, size.Y), img, img.Bounds(), draw.Src, nil)
		return frame
	}
}
