package pixels

/*
#cgo LDFLAGS: -lturbojpeg
#include <turbojpeg.h>

// Go may not pass an array of its own pointers.
static int to_planes(tjhandle tj, unsigned char *jpeg, unsigned long size, int width, int height,
		unsigned char *y, unsigned char *cb, unsigned char *cr, int y_stride, int c_stride) {
	unsigned char *planes[] = {y, cb, cr};
	int strides[] = {y_stride, c_stride, c_stride};
	return tjDecompressToYUVPlanes(tj, jpeg, size, planes, width, strides, height, TJFLAG_LIMITSCANS);
}
*/
import "C"

import (
	"image"
	"image/color"
	"runtime"
	"strings"
)

// MinSide is how far a JPEG picture is reduced: it is halved, up to three
// times, while its short side stays at least this long. That is done on the
// cosine coefficients, so it saves time.
const MinSide = 480

// MaxJPEGBytes is the most JPEG data that is decoded.
const MaxJPEGBytes = 4 * MaxPixels

// DecodeJPEG decodes one picture, as Decode does, into memory that is the caller's to erase.
func DecodeJPEG(data []byte) (image.Image, error) {
	var d Decoder
	img, err := d.jpeg(data)
	if err == nil {
		d.planes = nil
	}
	d.Wipe()
	return img, err
}

func (d *Decoder) jpeg(data []byte) (image.Image, error) {
	if len(data) > MaxJPEGBytes {
		return nil, bad("the JPEG data is over the limit of %d MiB", MaxJPEGBytes>>20)
	}
	// The copy also keeps a driver from changing the sizes once they are checked.
	input := resize(&d.input, len(data)+2)
	data, h, err := tidy(input[:copy(input, data)])
	if err != nil {
		return nil, err
	}
	if n := len(h.components); n != 1 && n != 3 {
		return nil, bad("the JPEG picture has %d channels, as CMYK has four: save it as RGB or grey", n)
	}
	reduction := 1
	for reduction < 8 && min(h.width, h.height)/(2*reduction) >= MinSide {
		reduction *= 2
	}
	width, height := divideUp(h.width, reduction), divideUp(h.height, reduction)

	// TurboJPEG keeps some of its messages with the thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	tj := C.tjInitDecompress()
	if tj == nil {
		return nil, bad("there is no memory to decode JPEG")
	}
	defer C.tjDestroy(tj)
	src, size := (*C.uchar)(&data[0]), C.ulong(len(data))
	packed := func(dst []byte, format C.int) C.int {
		return C.tjDecompress2(tj, src, size, (*C.uchar)(&dst[0]), C.int(width), 0, C.int(height), format, C.TJFLAG_LIMITSCANS)
	}

	if len(h.components) == 1 {
		img := d.grey(width, height)
		return judge(img, h, tj, packed(img.Pix, C.TJPF_GRAY))
	}
	_, planar := ratios[h.components[0]]
	if planar = planar && h.components[1] == (sampling{1, 1}) && h.components[2] == (sampling{1, 1}); planar {
		var w, h, subsampling, space C.int
		planar = C.tjDecompressHeader3(tj, src, size, &w, &h, &subsampling, &space) == 0 && space == C.TJCS_YCbCr
	}
	if planar {
		img := d.colour(width, height, h.components[0])
		return judge(img, h, tj, C.to_planes(tj, src, size, C.int(width), C.int(height),
			(*C.uchar)(&img.Y[0]), (*C.uchar)(&img.Cb[0]), (*C.uchar)(&img.Cr[0]), C.int(img.YStride), C.int(img.CStride)))
	}
	// RGB, or a sampling that image.YCbCr cannot hold.
	rgb := make([]byte, 3*width*height)
	defer clear(rgb)
	status := packed(rgb, C.TJPF_RGB)
	img := d.colour(width, height, sampling{1, 1})
	for i := range img.Y {
		img.Y[i], img.Cb[i], img.Cr[i] = color.RGBToYCbCr(rgb[3*i], rgb[3*i+1], rgb[3*i+2])
	}
	return judge(img, h, tj, status)
}

// judge returns img unless TurboJPEG found the data damaged. A fatal error's
// message replaces a warning's, so the message alone decides.
func judge(img image.Image, h header, tj C.tjhandle, status C.int) (image.Image, error) {
	if status == 0 {
		return img, nil
	}
	message := C.GoString(C.tjGetErrorStr2(tj))
	switch {
	case !h.ended, strings.Contains(message, "premature end"):
		return nil, errCutShort
	case strings.Contains(message, "extraneous bytes before marker"), strings.Contains(message, "unknown JFIF revision"):
		return img, nil
	}
	return nil, bad("the JPEG data is corrupt (%s)", strings.TrimPrefix(message, "Corrupt JPEG data: "))
}
