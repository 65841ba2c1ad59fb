package pipeline

import (
	"keyprint/models"
	"keyprint/models/deephash"
	"keyprint/models/face"
	"keyprint/models/finger/cnn"
	"keyprint/models/gabor"
	"keyprint/models/hog"
	"keyprint/protect/chaos"
	"keyprint/protect/commit"
	"keyprint/protect/lsh"
	"keyprint/protect/sketch"
	"keyprint/sensors"
)

// The published schemes, which docs/papers.md compares with the default.

var palmPaperSystems = []system{
	gaborLSH("gabor-lsh", gabor.Normal),
	gaborLSH("gabor-lsh/lognormal", gabor.Lognormal),
	gaborLSH("gabor-lsh/exponential", gabor.Exponential),
	{Palm, "chaos-hog", func(_ *Library, sensor sensors.Info) (models.Extractor, error) {
		return hog.Palm(sensor.Cropped), nil
	}, chaosScheme(1, false)},
	{Vein, "chaos-hog", fixed(hog.Vein()), chaosScheme(1, false)},
	chaosPair("chaos-hog", false),
	chaosPair("chaos-hog/product", true),
}

func gaborLSH(name string, remap gabor.Remap) system {
	return system{Palm, name, func(_ *Library, sensor sensors.Info) (models.Extractor, error) {
		return gabor.Model{Remap: remap, Whole: !sensor.Cropped}, nil
	}, lsh.Scheme{}}
}

func chaosPair(name string, product bool) system {
	return system{sensors.Join([]string{Palm, Vein}), name, func(_ *Library, sensor sensors.Info) (models.Extractor, error) {
		return hog.Pair{Palm: hog.Palm(sensor.Cropped), Product: product}, nil
	}, chaosScheme(2, product)}
}

func chaosScheme(parts int, product bool) chaos.Scheme {
	return chaos.Scheme{Codebook: hog.Codebook, Rates: &chaos.Tuned, Blocks: hog.Blocks, Parts: parts, Product: product}
}

var cnnSystems = []system{
	{Finger, "cnn-bch", cnnModel, commit.Short},
	{Finger, "cnn-bch/199", cnnModel, commit.Long},
}

func cnnModel(l *Library, _ sensors.Info) (models.Extractor, error) {
	return load(l, "cnn-bch", cnn.Open)
}

var deepHashSystems = []system{
	{Face + "+" + Iris, "deep-hash", deepHashModel(deephash.Concatenated), sketch.Scheme{}},
	{Face + "+" + Iris, "deep-hash/bilinear", deepHashModel(deephash.Bilinear), sketch.Scheme{}},
}

func deepHashModel(joint *deephash.Fusion) func(*Library, sensors.Info) (models.Extractor, error) {
	return func(l *Library, _ sensors.Info) (models.Extractor, error) {
		faces, err := load(l, Face, face.Open)
		if err != nil {
			return nil, err
		}
		eyes, err := load(l, "deep-hash", deephash.OpenEyes)
		if err != nil {
			return nil, err
		}
		return deephash.New(faces, eyes, joint), nil
	}
}
