package testenv

import (
	"os"
	"path/filepath"
	"testing"

	"keyprint/models/onnx"
)

// Models returns the pretrained networks, or skips the test.
func Models(tb testing.TB) onnx.Source {
	tb.Helper()
	source := onnx.Source{Dir: Shared(tb, "models"), Runtime: filepath.Join(Root(), "bin", "libonnxruntime.so")}
	if _, err := os.Stat(source.Runtime); err != nil {
		Skip(tb, "it needs ONNX Runtime, which make fetches")
	}
	return source
}
