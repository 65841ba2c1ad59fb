// Package enhance cuts the palm out of a frame and leaves only its veins: the
// shading of the hand's shape, which all hands share, goes, and so does whatever
// is not skin. It holds nothing fitted, so the model and its fit share it.
//
// Any change here moves the feature space: refit, and give the model a new version.
package enhance

import (
	"image"
	"math"
	"slices"

	"keyprint/internal/picture"
	"keyprint/internal/vec"
	"keyprint/models/internal/crease"
)

// Lengths are in pixels of a palm that is crease.Side wide.
const (
	// margin keeps the blurs' own edges out of the palm.
	margin = 6
	side   = crease.Side + 2*margin
	// Skin is at least this share of the median level.
	skinShare = 0.65
	edgeBlur  = 1.5
	// What outlasts this blur is shading.
	shadeBlur = 2.5
)

// Cut returns the square that to maps from crease.Side pixels, with a margin, in grey levels.
func Cut(frame image.Image, to picture.Affine) vec.Matrix {
	corner := to.At(picture.Point{X: -margin, Y: -margin})
	to.X0, to.Y0 = corner.X, corner.Y
	planes := make([]float32, 3*side*side)
	picture.Warp(planes, side, side, frame, to)
	clear(planes[side*side:])
	return vec.Matrix{Rows: side, Cols: side, Data: planes[:side*side]}
}

// Veins returns what Cut cut, without its margin, as if flat and evenly lit. The caller wipes it.
func Veins(cut vec.Matrix) vec.Matrix {
	var filter picture.Filter
	defer filter.Wipe()
	skin, cover, detail, shade := vec.NewMatrix(side, side), vec.NewMatrix(side, side), vec.NewMatrix(side, side), vec.NewMatrix(side, side)
	defer func() {
		for _, m := range []vec.Matrix{skin, cover, detail, shade} {
			clear(m.Data)
		}
	}()
	copy(shade.Data, cut.Data)
	slices.Sort(shade.Data)
	median := shade.Data[side*side/2] + 1
	for i, level := range cut.Data {
		detail.Data[i] = float32(math.Log(float64((level + 1) / median)))
		skin.Data[i] = min(max(5*(level/median-skinShare), 0), 1)
	}
	// The skin fades out before its edge, which would otherwise pass for a vein.
	filter.Blur(skin, skin, picture.Gaussian(edgeBlur))
	for i, share := range skin.Data {
		skin.Data[i] = max(4*share-3, 0)
	}
	blur := picture.Gaussian(shadeBlur)
	filter.Blur(cover, skin, blur)
	// One round takes away slopes of light, and the later ones its curves.
	for range 3 {
		for i, share := range skin.Data {
			shade.Data[i] = share * detail.Data[i]
		}
		filter.Blur(shade, shade, blur)
		for i, share := range cover.Data {
			detail.Data[i] -= shade.Data[i] / (share + 1e-3)
		}
	}
	veins := vec.NewMatrix(crease.Side, crease.Side)
	for i := range veins.Data {
		at := (i/crease.Side+margin)*side + i%crease.Side + margin
		veins.Data[i] = 128 * max(1+skin.Data[at]*detail.Data[at], 0)
	}
	return veins
}
