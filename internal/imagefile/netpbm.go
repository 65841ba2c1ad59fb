package imagefile

import (
	"bufio"
	"errors"
	"fmt"
	"image"
	"image/color"
	"io"
	"strings"
)

// PGM and PPM are read here because Go's libraries for them mistake a dark
// first pixel for white space, or panic on a short file.
func init() {
	for _, magic := range []string{"P2", "P3", "P5", "P6"} {
		image.RegisterFormat("netpbm", magic, decodeNetpbm, func(r io.Reader) (image.Config, error) {
			n, err := openNetpbm(r)
			return image.Config{Width: n.width, Height: n.height}, err
		})
	}
}

// A netpbm is a file whose header has been read.
type netpbm struct {
	*bufio.Reader
	text, colour       bool
	width, height, top int
}

func openNetpbm(r io.Reader) (n netpbm, err error) {
	n.Reader = bufio.NewReader(r)
	var magic [2]byte
	_, err = io.ReadFull(n, magic[:])
	n.text, n.colour = magic[1] <= '3', magic[1]%3 == 0
	var last byte
	for _, field := range []*int{&n.width, &n.height, &n.top} {
		if err == nil {
			*field, last, err = n.number()
		}
	}
	if next, _ := n.Peek(1); last == '\r' && string(next) == "\n" { // written on Windows
		_, err = n.Discard(1)
	}
	if err == nil && (n.top < 1 || n.top > 0xffff) {
		err = fmt.Errorf("its highest level is %d, and not 1 to 65535", n.top)
	}
	return n, err
}

// number reads a decimal number, and the one byte that ends it.
func (n netpbm) number() (value int, last byte, err error) {
	for digits := 0; ; {
		last, err = n.ReadByte()
		for comment := last == '#'; comment && err == nil; comment = last != '\n' {
			last, err = n.ReadByte()
		}
		switch {
		case err != nil && digits == 0:
			return 0, 0, io.ErrUnexpectedEOF
		case err == nil && last >= '0' && last <= '9' && digits < 9:
			value, digits = 10*value+int(last-'0'), digits+1
		case err == nil && !strings.ContainsRune(" \t\r\n", rune(last)):
			return 0, 0, errors.New("it has something else where a number belongs")
		case digits > 0:
			return value, last, nil
		}
	}
}

// level reads one channel of one pixel, scaled to 16 bits.
func (n netpbm) level() (uint16, error) {
	var value int
	var b byte
	var err error
	if n.text {
		value, _, err = n.number()
	} else if b, err = n.ReadByte(); n.top > 0xff {
		value = int(b) << 8
		b, err = n.ReadByte()
	}
	if value = min(value+int(b), n.top); n.top < 0xffff {
		value = (value*0xff + n.top/2) / n.top * 0x101 // the range is stated, so plain must not guess it
	}
	return uint16(value), err
}

func decodeNetpbm(r io.Reader) (image.Image, error) {
	n, err := openNetpbm(r)
	if err != nil {
		return nil, err
	}
	bounds := image.Rect(0, 0, n.width, n.height)
	var img image.Image
	var levels []uint16
	var set func(x, y int)
	if n.colour {
		rgb := image.NewRGBA64(bounds)
		img, levels = rgb, make([]uint16, 3)
		set = func(x, y int) { rgb.SetRGBA64(x, y, color.RGBA64{levels[0], levels[1], levels[2], 0xffff}) }
	} else {
		grey := image.NewGray16(bounds)
		img, levels = grey, make([]uint16, 1)
		set = func(x, y int) { grey.SetGray16(x, y, color.Gray16{levels[0]}) }
	}
	for i := range n.width * n.height {
		for c := range levels {
			if levels[c], err = n.level(); errors.Is(err, io.EOF) {
				return nil, io.ErrUnexpectedEOF
			} else if err != nil {
				return nil, err
			}
		}
		set(i%n.width, i/n.width)
	}
	return img, nil
}
