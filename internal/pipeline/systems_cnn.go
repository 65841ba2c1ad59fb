package pipeline

import (
	"keyprint/models"
	"keyprint/models/finger/cnn"
	"keyprint/protect/commit"
	"keyprint/sensors"
)

var cnnSystems = []system{
	{Finger, "cnn-bch", cnnModel, commit.Short},
	{Finger, "cnn-bch/199", cnnModel, commit.Long},
}

func cnnModel(l *Library, _ sensors.Info) (models.Extractor, error) {
	return load(l, "cnn-bch", cnn.Open)
}
