package pipeline

import (
	"errors"
	"slices"

	"keyprint/internal/api"
	"keyprint/models"
	"keyprint/sensors"
)

const (
	// MaxPoorTouches in a row end a request, and none of them is a failure.
	MaxPoorTouches = 10
	// touchReserve is how many decisions a camera leaves to a reader. A face
	// that does not match would use all five before a finger could arrive.
	touchReserve = 2
)

// touched reports whether each frame of the sensor is an act of the user's, which wants an answer.
func touched(sensor sensors.Sensor) bool {
	return slices.Contains(sensors.Split(string(sensor.Info().Kind)), string(sensors.Finger))
}

func touchPrompt(reader sensors.Info) string {
	if reader.Swipe {
		return "swipe the reader"
	}
	return "touch the reader"
}

func mismatch(reader sensors.Info) api.Progress {
	return api.Progress{Code: api.Mismatch, Text: "not recognised: " + touchPrompt(reader) + " again"}
}

// asHint returns nil unless the error asks for another frame.
func asHint(err error) *models.Hint {
	if retry, ok := errors.AsType[*sensors.Retry](err); ok {
		return &models.Hint{Code: retry.Code, Text: retry.Text}
	}
	if errors.Is(err, sensors.ErrBadFrame) {
		return &models.Hint{Code: "bad-frame", Text: err.Error()}
	}
	hint, _ := errors.AsType[*models.Hint](err)
	return hint
}

// poorTouch asks for another, or returns errEnough.
func (w *watcher) poorTouch(hint *models.Hint) error {
	w.hint = hint
	if w.poor++; w.poor == MaxPoorTouches {
		return errEnough
	}
	w.progress(api.Progress{Code: hint.Code, Text: hint.Text})
	return nil
}
