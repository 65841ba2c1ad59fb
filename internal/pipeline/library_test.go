package pipeline

import (
	"image"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"keyprint/internal/testenv"
	"keyprint/models"
)

// A mortal is a model whose network can be freed.
type mortal struct {
	plain
	meanwhile func()
	closed    atomic.Bool
}

func (m *mortal) Extract(frame image.Image) (*models.Sample, error) {
	m.meanwhile()
	return m.plain.Extract(frame)
}

func (m *mortal) Close() error {
	m.closed.Store(true)
	return nil
}

// A wait for a finger does not keep the daemon from unloading.
func TestUnloadingWaitsForTheFrameInHand(t *testing.T) {
	library, model := new(Library), new(mortal)
	library.shelves.Store(Face, &shelf{loaded: model})
	var unloading sync.WaitGroup
	model.meanwhile = func() {
		unloading.Go(library.Unload)
		time.Sleep(50 * time.Millisecond)
		testenv.Equal(t, "closed in mid-frame", model.closed.Load(), false)
	}
	j := &judge{library: library, plan: Plan{Sensor: new(still)}, needs: []need{{Face, DefaultScheme}}}
	frame, err := (&still{near(1, 1)}).Next(t.Context())
	testenv.Must(t, err)
	testenv.Must(t, j.observe(frame)[0].err)
	unloading.Wait()
	testenv.Equal(t, "closed afterwards", model.closed.Load(), true)
}
