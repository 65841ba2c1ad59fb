package daemon_test

import (
	"context"
	"image"
	"slices"
	"strings"
	"sync"
	"testing"

	"keyprint/daemon"
	"keyprint/internal/api"
	"keyprint/internal/pipeline"
	"keyprint/internal/synth"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors"
	"keyprint/sensors/fprint"
	"keyprint/sensors/fprint/virtual"
)

// A pad is a machine with one of libfprint's readers, and a user who answers each message with a touch.
type pad struct {
	*rig.Rig
	reader *testenv.Reader
	t      *testing.T

	mu    sync.Mutex
	heard []api.Progress
}

func newPad(t *testing.T, driver virtual.Driver) *pad {
	t.Parallel()
	p := &pad{Rig: rig.New(t), t: t}
	p.reader = p.Plug(driver)
	return p
}

func (p *pad) touching(touches ...virtual.Touch) daemon.Caller {
	p.heard = nil
	p.reader.Queue(touches...)
	c := rig.Root()
	c.Progress = func(progress api.Progress) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.heard = append(p.heard, progress)
		p.reader.Prompt()
	}
	return c
}

func (p *pad) enrol(name string, touches ...virtual.Touch) (api.Enrolment, error) {
	return p.Enrol(p.t.Context(), p.touching(touches...), api.EnrolRequest{User: user, Trait: "finger", Name: name}, rig.Secret(p.t, rig.Password))
}

func (p *pad) try(touches ...virtual.Touch) (api.Verdict, error) {
	return p.Verify(p.t.Context(), p.touching(touches...), patient)
}

// matches expects that enrolment, or none.
func (p *pad) matches(id string, touches ...virtual.Touch) {
	p.t.Helper()
	verdict, err := p.try(touches...)
	testenv.Must(p.t, err)
	testenv.Equal(p.t, "the verdict", verdict, api.Verdict{Matched: id != "", Enrolment: id})
}

func (p *pad) told(codes string) {
	p.t.Helper()
	var got []string
	for _, progress := range p.heard {
		got = append(got, progress.Code)
	}
	testenv.Equal(p.t, "what the user was told", strings.Join(got, " "), codes)
}

func (p *pad) noted(phrase string) {
	p.t.Helper()
	if !slices.ContainsFunc(p.heard, func(m api.Progress) bool { return m.Code == api.Note && strings.Contains(m.Text, phrase) }) {
		p.t.Fatalf("no note says %q: %v", phrase, p.heard)
	}
}

func fingers(identity uint64, n int) (images []image.Image) {
	for i := range uint64(n) {
		images = append(images, synth.Finger(identity, 1+i))
	}
	return images
}

func presses(images ...image.Image) (touches []virtual.Touch) {
	for _, img := range images {
		touches = append(touches, virtual.Press(img))
	}
	return touches
}

func times(n int, touch virtual.Touch) []virtual.Touch {
	return slices.Repeat([]virtual.Touch{touch}, n)
}

// enrolFinger returns a touch of the enrolled finger. It is one of the samples,
// since these tests are not of the model's accuracy.
func (p *pad) enrolFinger() virtual.Touch {
	p.t.Helper()
	touches := presses(fingers(1, 5)...)
	e, err := p.enrol("", append(touches, touches[0])...)
	testenv.Must(p.t, err)
	testenv.Equal(p.t, "the enrolment", e.Kind+" "+e.Sensor, "bound "+p.reader.ID())
	return touches[0]
}

func TestAnImageReader(t *testing.T) {
	p := newPad(t, virtual.Image)
	own, stranger := p.enrolFinger(), virtual.Press(synth.Finger(2, 1))
	p.told("started sampled sampled sampled sampled sampled")
	testenv.Equal(t, "the last count", p.heard[5].Done+p.heard[5].Total, 10)

	inverted := synth.Finger(1, 1)
	for i := range inverted.Pix {
		inverted.Pix[i] ^= 0xff
	}
	p.matches("finger.1", virtual.Press(blank()), p.reader.Retry(1), virtual.Press(inverted), stranger, own)
	p.told("started no-finger swipe-too-short inverted no-match")

	_, err := p.try(times(pipeline.MaxPoorTouches, virtual.Press(blank()))...)
	testenv.Is(t, err, api.NoSample)
	testenv.Says(t, err, "no finger")
	_, err = p.try(p.reader.Unplug())
	testenv.Is(t, err, sensors.ErrGone)
	_, err = p.try(p.reader.Fault(4))
	testenv.Says(t, err, "fprintd")
	testenv.Equal(t, "failures", failures(t, p.Rig), "0")

	p.matches("", append(times(pipeline.MaxDecisions, stranger), own)...)
	p.told("started no-match no-match no-match no-match")
	testenv.Equal(t, "failures", failures(t, p.Rig), "1")

	p.Configure("")
	_, err = p.try(own)
	testenv.Says(t, err, "allow_virtual")
}

func TestEitherOfTwoSensorsWillDo(t *testing.T) {
	p := newPad(t, virtual.Image)
	own := p.enrolFinger()
	p.EnrolPalm(user, 1)

	// The wrong palm stays in view, and must leave the finger its turn.
	p.Palm.Hold()
	c, opens := rig.Root(), p.Palm.Opens()
	c.Progress = func(progress api.Progress) {
		if !strings.HasSuffix(progress.Text, "the reader") {
			return
		}
		go func() {
			p.Palm.Feed(slices.Repeat([]image.Image{rig.Probe(2)}, 2*pipeline.MaxDecisions)...)
			testenv.Eventually(t, "the palms ran out", func() bool { return p.Palm.Opens() > opens && !p.Palm.Running() })
			p.reader.Queue(own)
			p.reader.Prompt()
		}()
	}
	verdict, err := p.Verify(t.Context(), c, patient)
	testenv.Must(t, err)
	testenv.Equal(t, "the match", verdict.Enrolment, "finger.1")

	stalled := p.Dir.In("stalled")
	testenv.Write(t, stalled, "#!/bin/sh\nexec /bin/sleep 60\n")
	for _, program := range []string{stalled, "/nonexistent"} {
		p.Readers = fprint.New(program)
		p.Expect(user, 1, true)
		p.Readers.Stop()
	}
}

func TestOtherTraitsNeverStartLibfprint(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	testenv.Write(t, r.Dir.In("reader"), "#!/bin/sh\necho started >>\"$0.log\"\nexit 127\n")
	r.Readers = fprint.New(r.Dir.In("reader"))
	r.EnrolPalm(user, 1)
	r.Expect(user, 1, true)
	checks, err := r.Check(context.Background(), rig.Root(), user)
	testenv.Must(t, err)
	testenv.Equal(t, "starts, with doctor's", string(testenv.Read(t, r.Dir.In("reader.log"))), "started\n")
	testenv.Equal(t, "doctor's word on libfprint", slices.Contains(checks, api.Check{Name: "readers", OK: true, Detail: fprint.ErrNoLibrary.Error()}), true)
}

func TestATinyReaderIsGatedAndSaysSo(t *testing.T) {
	p := newPad(t, virtual.Image)
	var touches []virtual.Touch
	for _, img := range fingers(1, 12) {
		touches = append(touches, virtual.Press(img.(*image.Gray).SubImage(image.Rect(64, 104, 256, 296))))
	}
	e, err := p.enrol("", append(touches, touches[:pipeline.MaxDecisions]...)...)
	testenv.Must(t, err)
	testenv.Equal(t, "the enrolment", e.Kind+" "+e.FAR(), "gated 1e-5")
	testenv.Equal(t, "touches asked for", p.heard[1].Total, 12)
	p.noted("only with a PIN")
	testenv.Is(t, (&laptop{Rig: p.Rig, t: t}).seal(""), api.NeedsPIN)
}
