package focus

import (
	"image"
	"math/rand/v2"
	"testing"

	"keyprint/internal/imagefile"
	"keyprint/internal/picture"
	"keyprint/internal/testenv"
	"keyprint/internal/vec"
)

func TestNoiseIsNotDetail(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, name := range []string{"palm-tongji/005/s1-01.jpg", "palm-tongji/001/s1-01.jpg", "palm-iitd/001-l/01.jpg"} {
		img, err := imagefile.Read(testenv.Shared(t, "data", name))
		testenv.Must(t, err)
		for _, blur := range []float64{0.1, 2, 3} {
			for _, noise := range []float64{0, 1, 2} {
				grey, crop := vec.NewMatrix(side, side), image.NewGray(image.Rect(0, 0, side, side))
				picture.Resize(grey, img)
				new(picture.Filter).Blur(grey, grey, picture.Gaussian(blur))
				for i, v := range grey.Data {
					crop.Pix[i] = uint8(min(max(float64(v)+noise*rng.NormFloat64(), 0), 255) + 0.5)
				}
				// Unlike a palm cut from a frame, this one was never interpolated, so its grain is stronger.
				if got := Sharp(crop, side); got != (blur < 1) && (got || noise == 0) {
					t.Errorf("%s, blur %g, noise %g: sharp is %t", name, blur, noise, got)
				}
			}
		}
	}
	testenv.Equal(t, "a blank image is sharp", Sharp(image.NewGray(image.Rect(0, 0, side, side)), side), false)
}
