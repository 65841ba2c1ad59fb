package deephash

import (
	_ "embed" // for the network
	"errors"
	"image"

	"keyprint/internal/vec"
	"keyprint/models"
	"keyprint/models/internal/poses"
	"keyprint/models/iris/eye"
	"keyprint/models/onnx"
)

const (
	// The search turns the strip by up to maxTurn columns either way, which is 15°.
	maxTurn, turnStep = 21, 3
	// sameEye is the cosine from which two samples count as one iris: about
	// two deviations above strangers' best turn on MMU2.
	sameEye = 0.3
)

var errNotOneEye = &models.Hint{Code: "inconsistent", Text: "the samples do not show one iris: use the same eye throughout and open it wide"}

//go:embed iris.onnx
var irisNetwork []byte

// Eyes is the iris network. Its samples have a candidate for each turn, the upright one first.
type Eyes struct{ net *onnx.Net }

// OpenEyes loads the network.
func OpenEyes(source onnx.Source) (*Eyes, error) {
	net, err := source.Load("the deep-hash iris network", irisNetwork, "input", "output")
	if err != nil {
		return nil, err
	}
	return &Eyes{net}, nil
}

// Close frees the network. No other call may be running.
func (e *Eyes) Close() error { return e.net.Close() }

// Card has no tail, because nothing enrols these features by themselves.
func (*Eyes) Card() models.Card { return models.Card{Version: "iris-cnn-1", MinSamples: 2} }

// Extract implements models.Extractor.
func (e *Eyes) Extract(frame image.Image) (*models.Sample, error) {
	found, err := eye.Find(frame)
	if err != nil {
		return nil, err
	}
	defer found.Wipe()
	turns := []int{0}
	for turn := turnStep; turn <= maxTurn; turn += turnStep {
		turns = append(turns, turn, eye.Cols-turn)
	}
	input := make([]float32, 0, len(turns)*2*eye.Rows*eye.Cols)
	defer clear(input[:cap(input)])
	for _, turn := range turns {
		for _, plane := range []vec.Matrix{found.Strip, found.Mask} {
			for row := range eye.Rows {
				input = append(append(input, plane.Row(row)[turn:]...), plane.Row(row)[:turn]...)
			}
		}
	}
	outputs, err := e.net.Run(input, int64(len(turns)), 2, eye.Rows, eye.Cols)
	if err != nil {
		return nil, err
	}
	return &models.Sample{Candidates: vec.Matrix{Rows: len(turns), Cols: irisWidth, Data: outputs[0]}, Box: found.Box}, nil
}

// Template implements models.Model.
func (*Eyes) Template(samples []*models.Sample) ([]float32, error) {
	template, err := poses.Template(samples, sameEye)
	if _, ok := errors.AsType[*models.Hint](err); ok {
		return nil, errNotOneEye
	}
	return template, err
}
