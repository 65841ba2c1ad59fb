// Package v4l2 finds Video4Linux cameras and captures from them. It sets the
// format and the frame rate and nothing else: it never writes a control or a
// UVC extension unit, since guessed writes have destroyed cameras.
//
// It makes its own ioctls because github.com/blackjack/webcam hides a frame's
// stride, range, error flag and time, and cannot cancel a wait.
package v4l2

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"keyprint/internal/printable"
	"keyprint/sensors"
)

// Options are the administrator's choices.
type Options struct {
	// AllowVirtual lets cameras be used that a program, not hardware, feeds.
	AllowVirtual bool
	// SetAside gives, by ID, the cameras that serve one trait alone.
	SetAside map[string]sensors.Kind
}

// List returns the cameras, each ID once: usable before refused, real before
// virtual, colour before infrared, and plugged in before built in. A refused
// camera's Open and Probe say why. List opens a real camera, which wakes it,
// only the first time that it sees it.
func List(o Options) ([]sensors.Sensor, error) { return host.list(o) }

var host = &machine{root: "/", open: openDevice, asleep: timeAsleep, patience: defaultPatience}

// A machine is where cameras are found.
type machine struct {
	root     string // holds sys, proc and dev
	open     func(path string) (device, error)
	asleep   func() time.Duration
	patience patience

	mu     sync.Mutex
	offers map[instance]offer
}

func (m *machine) list(o Options) ([]sensors.Sensor, error) {
	for id, kind := range o.SetAside {
		if kind == sensors.Camera || !slices.Contains(sensors.Kinds, kind) {
			return nil, fmt.Errorf("the camera %s cannot be set aside for %q: choose from %v", id, kind, sensors.Kinds[1:])
		}
	}
	cameras := m.cameras(o)
	slices.SortStableFunc(cameras, func(a, b *camera) int {
		return cmp.Or(
			falseFirst(a.refusal != nil, b.refusal != nil),
			falseFirst(a.virtual, b.virtual),
			falseFirst(a.info.Infrared, b.info.Infrared),
			falseFirst(a.builtIn, b.builtIn),
			cmp.Compare(a.info.ID, b.info.ID),
			cmp.Compare(a.index, b.index),
		)
	})
	var list []sensors.Sensor
	for _, c := range cameras {
		if !slices.ContainsFunc(list, func(s sensors.Sensor) bool { return s.Info().ID == c.info.ID }) {
			list = append(list, c)
		}
	}
	return list, nil
}

func (m *machine) cameras(o Options) []*camera {
	m.mu.Lock()
	defer m.mu.Unlock()
	known := m.offers
	m.offers = map[instance]offer{}
	var cameras []*camera
	for _, n := range nodes(m.root) {
		c := &camera{machine: m, node: n}
		offered, ok := known[n.instance]
		var err error
		if !ok {
			offered, err = c.enquire()
		}
		// A virtual camera offers whatever it is being fed.
		if err == nil && !n.virtual {
			m.offers[n.instance] = offered
		}
		if err == nil && !offered.capture {
			continue
		}
		c.mode = offered.best
		c.info = sensors.Info{ID: n.identity + "-colour", Name: printable.String(n.name), Infrared: c.mode.format.IsGrey()}
		if c.info.Infrared {
			c.info.ID = n.identity + "-ir"
		}
		c.info.Kind = cmp.Or(o.SetAside[c.info.ID], sensors.Camera)
		if err == nil {
			err = offered.refusal()
		}
		if n.virtual && !o.AllowVirtual {
			err = errVirtual
		}
		if err != nil {
			c.refusal = c.explain(err)
		}
		cameras = append(cameras, c)
	}
	return cameras
}

func (c *camera) enquire() (offer, error) {
	if c.ipu {
		return offer{}, errIPU
	}
	dev, err := c.openNode()
	if err != nil {
		return offer{}, err
	}
	o, err := enquire(dev)
	return o, errors.Join(err, dev.close())
}

func (c *camera) path() string { return filepath.Join(c.machine.root, "dev", filepath.Base(c.dir)) }

// openNode makes sure that another device has not taken the number since it was listed.
func (c *camera) openNode() (device, error) {
	dev, err := c.machine.open(c.path())
	if err == nil && !c.present() {
		_ = dev.close() // it was not used
		return nil, errUnplugged
	}
	return dev, err
}
