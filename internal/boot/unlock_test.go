package boot

import (
	"image"
	"os"
	"testing"
	"time"

	"keyprint/internal/api"
	"keyprint/internal/disk"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/models/hand/handtest"
	"keyprint/sensors"
)

// BenchmarkFrameToPassphrase times a frame of a face and a palm, from the sensor
// to the prompt's socket. It includes both writes of the TPM's count. With
// "cold" the frame is there before the networks have loaded.
func BenchmarkFrameToPassphrase(b *testing.B) {
	m := newMachine(b)
	faces, hands := m.rig.Real("face-nuaa-live/0003/0[1-4].jpg"), m.rig.Real("hand-11k/0000-l/000004[0-3].jpg")
	frames := make([]image.Image, len(faces))
	for i := range frames {
		frames[i] = handtest.Beside(faces[i], hands[i], handtest.Place{Turn: 180})
	}
	for _, trait := range []string{"face", "palm"} {
		_, err := m.rig.EnrolOnCamera(api.EnrolRequest{Trait: trait}, frames[:3]...)
		testenv.Must(b, err)
	}
	m.seal("")
	testenv.Must(b, os.Mkdir(m.in("run"), 0o700))

	camera, q := rig.NewSensor(sensors.Camera, "test:camera"), m.ask()
	a := &agent{System: m.parent}
	a.Library = m.rig.Library
	a.Sensors = func(*disk.Opened) ([]sensors.Sensor, error) { return []sensors.Sensor{camera}, nil }
	testenv.Must(b, a.find(b.Context()))
	for _, state := range []string{"warm", "cold"} {
		b.Run(state, func(b *testing.B) {
			var total time.Duration
			for b.Loop() {
				opened, _, err := a.open(b.Context())
				testenv.Must(b, err)
				if state == "cold" {
					a.Library.Unload()
				}
				camera.Feed(frames[3])
				start := time.Now()
				testenv.Must(b, a.unlock(b.Context(), opened))
				passphrase := q.answer()
				total += time.Since(start)
				m.checkOpens(passphrase)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(total.Seconds()*1000/float64(b.N), "ms/frame")
		})
	}
}
