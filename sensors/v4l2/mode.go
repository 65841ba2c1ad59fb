package v4l2

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"golang.org/x/sys/unix"

	"keyprint/sensors/pixels"
	"keyprint/sensors/v4l2/videodev"
)

// A mode is one way to run a camera.
type mode struct {
	format        pixels.Format
	width, height uint32
	// interval is zero if the driver does not say.
	interval videodev.Fract
}

// An offer is what a node's driver says it can do.
type offer struct {
	capture bool
	// raw means that frames need an image processor, or come in several planes.
	raw     bool
	formats []pixels.Format
	// best has no format if none is supported.
	best mode
}

// maxListed ends the list of a driver that ignores the index.
const maxListed = 256

func enquire(dev device) (offer, error) {
	var c videodev.Capability
	if err := videodev.QueryCap.Do(dev, &c); err != nil {
		return offer{}, err
	}
	caps := c.Capabilities
	if caps&videodev.CapDeviceCaps != 0 {
		caps = c.DeviceCaps
	}
	const plain = videodev.CapVideoCapture | videodev.CapStreaming
	o := offer{capture: caps&(videodev.CapVideoCapture|videodev.CapVideoCaptureMplane) != 0, raw: caps&(plain|videodev.CapIOMC) != plain}
	if !o.capture || o.raw {
		return o, nil
	}
	var modes []mode
	for i := range uint32(maxListed) {
		desc := videodev.FmtDesc{Index: i, Type: videodev.BufTypeVideoCapture}
		if err := videodev.EnumFmt.Do(dev, &desc); errors.Is(err, unix.EINVAL) {
			break
		} else if err != nil {
			return o, err
		}
		format := pixels.Format(desc.PixelFormat)
		o.formats = append(o.formats, format)
		if format.Supported() {
			for _, m := range sizes(dev, format) {
				modes = append(modes, rates(dev, m)...)
			}
		}
	}
	if len(modes) > 0 {
		o.best = slices.MinFunc(modes, compareModes)
	}
	return o, nil
}

func sizes(dev device, format pixels.Format) []mode {
	var modes []mode
	for i := range uint32(maxListed) {
		e := videodev.FrmSizeEnum{Index: i, PixelFormat: uint32(format)}
		if videodev.EnumFrameSizes.Do(dev, &e) != nil || e.Type != videodev.Discrete {
			break
		}
		modes = append(modes, mode{format: format, width: e.Size[0], height: e.Size[1]})
	}
	if modes == nil {
		// Given a range, or no list, the driver picks the nearest size itself.
		return []mode{{format: format, width: wantedWidth, height: wantedHeight}}
	}
	return modes
}

func rates(dev device, m mode) []mode {
	var modes []mode
	for i := range uint32(maxListed) {
		e := videodev.FrmIvalEnum{Index: i, PixelFormat: uint32(m.format), Width: m.width, Height: m.height}
		if videodev.EnumFrameIntervals.Do(dev, &e) != nil {
			break
		}
		m.interval = e.Interval[0]
		if e.Type != videodev.Discrete && m.rate() > wantedRate {
			m.interval = videodev.Fract{Numerator: 1, Denominator: wantedRate}
		}
		modes = append(modes, m)
	}
	if modes == nil {
		return []mode{m}
	}
	return modes
}

// rate is in frames a second. One that is unknown is taken to be decent.
func (m mode) rate() float64 {
	if m.interval.Numerator == 0 {
		return decentRate
	}
	return float64(m.interval.Denominator) / float64(m.interval.Numerator)
}

// compareModes puts the better first.
func compareModes(a, b mode) int {
	poor := func(m mode) bool { return math.Round(m.rate()) < decentRate || min(m.width, m.height) < decentSide }
	size := func(m mode) float64 { return distance(float64(m.width)*float64(m.height), wantedWidth*wantedHeight) }
	return cmp.Or(
		falseFirst(a.format.IsGrey(), b.format.IsGrey()),
		falseFirst(poor(a), poor(b)),
		cmp.Compare(size(a), size(b)),
		cmp.Compare(distance(a.rate(), wantedRate), distance(b.rate(), wantedRate)),
		cmp.Compare(slices.Index(pixels.Formats, a.format), slices.Index(pixels.Formats, b.format)),
	)
}

// distance is by ratio, and too little counts double.
func distance(got, want float64) float64 {
	d := math.Log(got / want)
	return max(d, -2*d)
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}
