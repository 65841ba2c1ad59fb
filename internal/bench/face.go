package main

import (
	"context"
	"errors"
	"fmt"
	"image"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"keyprint/internal/imagefile"
	"keyprint/models/hand/handtest"
	"keyprint/sensors"
)

const howdyPython = "build/howdy/bin/python"

var fullHD = image.Pt(1920, 1080)

func faceWorkload() workload {
	frames := glob("data/face-nuaa-live/0003/*")
	return workload{
		title: "face (NUAA)", trait: "face",
		enrol: shots{sensors.Camera: frames[:5]}, genuine: shots{sensors.Camera: frames[5:10]},
		impostor: shots{sensors.Camera: glob("data/face-nuaa-live/0005/0*")},
	}
}

// faceSections has what only a face has: the hand beside it, and its peer.
func faceSections(scratch string, w workload) ([]section, error) {
	frames, hands := slices.Concat(w.enrol[sensors.Camera], w.genuine[sensors.Camera]), glob("data/hand-11k/0008-l/*")
	hand, err := imagefile.Read(hands[0])
	if err != nil {
		return nil, err
	}
	withHand, err := remake(scratch, frames, func(scene image.Image) image.Image {
		return handtest.Beside(scene, hand, handtest.Place{Turn: 180})
	})
	if err != nil {
		return nil, err
	}

	sudo := func(m *machine) error {
		m.service = "sudo"
		feed := m.feeding(shots{sensors.Camera: withHand[5:]})
		return errors.Join(
			row("PAM, face and a raised hand", *trials, true, feed, m.viaPAM),
			row("the same, daemon not yet started", few(), true, m.cold(feed), m.viaPAM),
			m.keyprintOn(shots{sensors.Camera: withHand[:5]}, "enroll", "palm", "--sensor", "camera"),
			os.WriteFile(m.In("config.toml"), []byte(`policy.face.elevate = "no"`), 0o600),
			timed{"PAM, face and an enrolled palm", *trials, true, 50}.row(feed, m.viaPAM),
			m.footprint(),
		)
	}
	return []section{
		{"face and hand for sudo, swtpm", w.on(0, sudo)},
		{"peer: Howdy's steps in a fresh Python process", func(ctx context.Context) error { return howdy(ctx, scratch, w) }},
	}, nil
}

// howdy's probe is an enrolled frame, since it rejects many others. Its time is the same either way.
func howdy(ctx context.Context, scratch string, w workload) error {
	if _, err := os.Stat(howdyPython); os.IsNotExist(err) {
		return skip("scripts/peers.sh to have run")(ctx)
	}
	run := func(job string, files ...string) *exec.Cmd {
		return exec.CommandContext(ctx, howdyPython, append([]string{"internal/bench/howdy.py", job, filepath.Join(scratch, "howdy.npy")}, files...)...)
	}
	if out, err := run("enrol", w.enrol[sensors.Camera]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return row("process start to verdict, match", few(), true, nothing, func() (bool, error) { return true, run("verify", w.enrol[sensors.Camera][0]).Run() })
}
