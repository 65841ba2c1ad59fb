package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/msteinert/pam/v2"

	"keyprint/dbus"
	"keyprint/internal/api"
	"keyprint/internal/imagefile"
	"keyprint/internal/pipeline"
	"keyprint/internal/sandbox"
	"keyprint/sensors/fprint/virtual"
)

// readerRest lets the reader close between trials. fprintd says "already claimed" if the next call comes sooner.
const readerRest = 700 * time.Millisecond

// Both programs get these prints, one for each prompt.
type prints struct{ enrol, genuine, impostor []virtual.Touch }

func fingerSections() ([]section, error) {
	files := slices.Concat(glob("data/finger-fvc2002-db1b/102/*"), glob("data/finger-fvc2002-db1b/103/01.jpg"))
	if len(files) == 0 {
		return []section{{"finger", skip("real fingerprints")}}, nil
	}
	touches := make([]virtual.Touch, len(files))
	for i, file := range files {
		img, err := imagefile.Read(file)
		if err != nil {
			return nil, err
		}
		touches[i] = virtual.Press(img)
	}
	last := len(touches) - 1
	// The probe is an enrolled image, since libfprint rejects many others. keyprint also gets one that is not.
	p := prints{touches[:last], touches[:1], slices.Repeat(touches[last:], pipeline.MaxDecisions)}
	on := func(f func(*machine) error) func(context.Context) error {
		return func(ctx context.Context) error { return withMachine(ctx, 0, f) }
	}
	return []section{
		{"finger (FVC2002) on libfprint's virtual reader, swtpm", on(p.keyprint)},
		{"finger, peer: pam_fprintd on the same reader", on(p.fprintd)},
	}, nil
}

func (p prints) keyprint(m *machine) error {
	if err := os.WriteFile(m.In("config.toml"), []byte("sensors.allow_virtual = true"), 0o600); err != nil {
		return err
	}
	c, err := dbus.Dial(m.ctx, m.Bus(), uint32(os.Geteuid()), dbus.LoginPatience)
	if err != nil {
		return err
	}
	defer c.Close()
	f := m.finger(p.enrol)
	c.Progress = func(api.Progress) { f.touch() }
	_, err = c.Enrol(m.ctx, api.EnrolRequest{Trait: pipeline.Finger, Sensor: f.reader.ID()}, nil)
	if f.lift(); err != nil {
		return err
	}
	rest := func(int) error {
		time.Sleep(readerRest)
		return m.resetFailures()
	}
	return errors.Join(
		p.rows(m, rest),
		m.touchRows("match, image not enrolled", p.enrol[6:7], true, rest),
		m.touchRows("match, daemon not yet started", p.genuine, true, m.cold(rest)),
	)
}

func (p prints) rows(m *machine, rest func(int) error) error {
	return errors.Join(m.touchRows("match", p.genuine, true, rest), m.touchRows("no match", p.impostor, false, rest))
}

// touchRows times PAM calls in which each prompt is answered at once with the next touch.
func (m *machine) touchRows(name string, touches []virtual.Touch, want bool, prepare func(int) error) error {
	var toVerdict, fromTouch, toEnd []time.Duration
	for i := range few() {
		if err := prepare(i); err != nil {
			return err
		}
		f := m.finger(touches)
		var firstTouch, verdict time.Time
		start := time.Now()
		matched, err := m.converse(func(style pam.Style) {
			// The message after the first prompt says that the touch did not match.
			if firstTouch.IsZero() {
				firstTouch = time.Now()
			} else if verdict.IsZero() && !want {
				verdict = time.Now()
			}
			if style == pam.TextInfo {
				f.touch()
			}
		})
		end := time.Now()
		if f.lift(); err != nil || matched != want || len(f.waiting) > 0 {
			return errors.Join(err, fmt.Errorf("%s: trial %d gave the verdict %v with %d touches left", name, i, matched, len(f.waiting)))
		}
		if verdict.IsZero() {
			verdict = end
		}
		toVerdict, fromTouch, toEnd = append(toVerdict, verdict.Sub(start)), append(fromTouch, verdict.Sub(firstTouch)), append(toEnd, end.Sub(start))
	}
	report(name+": PAM call to verdict", toVerdict, 0)
	report(name+": touch to verdict", fromTouch, 0)
	if !want {
		report(fmt.Sprintf("%s: PAM call to its return, touches: %d", name, len(touches)), toEnd, 0)
	}
	return nil
}

// A finger has touches for the sandbox's virtual reader.
type finger struct {
	reader  virtual.Reader
	waiting []virtual.Touch
	ctx     context.Context
	cancel  context.CancelFunc
	sending sync.WaitGroup
}

func (m *machine) finger(touches []virtual.Touch) *finger {
	ctx, cancel := context.WithCancel(m.ctx)
	return &finger{reader: sandbox.Reader(m.Sandbox.Sandbox), waiting: touches, ctx: ctx, cancel: cancel}
}

func (f *finger) touch() {
	if len(f.waiting) > 0 {
		next := f.waiting[0]
		f.waiting = f.waiting[1:]
		f.sending.Go(func() { _, _ = f.reader.Send(f.ctx, next) }) // a lost touch shows as a wrong verdict
	}
}

func (f *finger) lift() {
	f.cancel()
	f.sending.Wait()
}
