// Package onnx runs the manifest's networks, and keyprint's own, on the CPU with ONNX Runtime.
// The library is loaded with the first network, so keyprint starts without it.
package onnx

import (
	"errors"
	"fmt"
	"os"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"keyprint/internal/layout"
	"keyprint/models/manifest"
)

// A Source is where networks come from.
type Source struct {
	// Dir holds the model files.
	Dir string
	// Runtime is the path of ONNX Runtime. Empty means the copy beside the program.
	Runtime string
}

const runtimeName = "libonnxruntime.so"

var starting sync.Mutex

func (s Source) start() error {
	starting.Lock()
	defer starting.Unlock()
	if ort.IsInitialized() {
		return nil
	}
	// Microsoft's build reports its use over HTTPS. The API's own switch comes too late for the first event.
	err := os.Setenv("ORT_DISABLE_TELEMETRY", "1")
	if err == nil && s.Runtime == "" {
		s.Runtime, err = layout.Part(runtimeName)
	}
	if err == nil {
		ort.SetSharedLibraryPath(s.Runtime)
		err = ort.InitializeEnvironment(ort.WithLogLevelFatal())
	}
	if err != nil {
		return fmt.Errorf("ONNX Runtime does not load (%w): install keyprint again, or run make in a clone", err)
	}
	return nil
}

// A Net is a network with one float32 input. Run may be called concurrently.
type Net struct {
	session *ort.DynamicAdvancedSession
	outputs int
}

// Open loads a network. It runs on its caller's thread and starts no other, so
// an idle network uses no CPU; run two networks at once to use two cores.
func (s Source) Open(file manifest.File, input string, outputs ...string) (*Net, error) {
	data, err := file.Read(s.Dir)
	if err != nil {
		return nil, err
	}
	return s.Load(file.Name, data, input, outputs...)
}

// Load is Open for a network that is embedded in the program. It needs no Dir.
func (s Source) Load(name string, data []byte, input string, outputs ...string) (*Net, error) {
	if err := s.start(); err != nil {
		return nil, err
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }()
	// An arena would keep the largest frame's memory, and what was in it, for good.
	err = errors.Join(options.SetIntraOpNumThreads(1), options.SetInterOpNumThreads(1), options.SetCpuMemArena(false))
	if err != nil {
		return nil, err
	}
	defer Trim()
	session, err := ort.NewDynamicAdvancedSessionWithONNXData(data, []string{input}, outputs, options)
	if err != nil {
		return nil, fmt.Errorf("cannot load %s: %w", name, err)
	}
	return &Net{session: session, outputs: len(outputs)}, nil
}

// Run returns the outputs in the order that Open named them. The caller wipes them, and the input.
func (n *Net) Run(input []float32, shape ...int64) ([][]float32, error) {
	tensor, err := ort.NewTensor(shape, input)
	if err != nil {
		return nil, err
	}
	values := make([]ort.Value, n.outputs)
	defer func() {
		for _, v := range append(values, tensor) {
			if v != nil {
				_ = v.Destroy() // it only frees memory
			}
		}
	}()
	if err := n.session.Run([]ort.Value{tensor}, values); err != nil {
		return nil, err
	}
	outputs := make([][]float32, len(values))
	for i, v := range values {
		floats, ok := v.(*ort.Tensor[float32])
		if !ok {
			return nil, fmt.Errorf("output %d is not float32", i)
		}
		outputs[i] = floats.GetData()
	}
	return outputs, nil
}

// Close frees the network. It may be called on nil.
func (n *Net) Close() error {
	if n == nil {
		return nil
	}
	return n.session.Destroy()
}
