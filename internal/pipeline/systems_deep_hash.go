package pipeline

import (
	"keyprint/models"
	"keyprint/models/deephash"
	"keyprint/models/face"
	"keyprint/protect/sketch"
	"keyprint/sensors"
)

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
