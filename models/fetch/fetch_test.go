package fetch_test

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"keyprint/internal/testenv"
	"keyprint/models/fetch"
	"keyprint/models/manifest"
)

func TestOnlyTheListedBytesAreInstalledOrRead(t *testing.T) {
	const weights = "some weights"
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body := r.URL.Query().Get("body"); body != "" {
			fmt.Fprint(w, body)
		} else {
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	dir := filepath.Join(t.TempDir(), "models")
	file := manifest.File{Name: "net.onnx", Size: int64(len(weights)), SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(weights)))}
	var progress bytes.Buffer
	install := func(body string) (bool, error) {
		progress.Reset()
		file.URL = server.URL + "?body=" + strings.ReplaceAll(body, " ", "+")
		return fetch.Install(t.Context(), file, fetch.Download, dir, &progress)
	}

	for body, want := range map[string]string{"": "404", "some": "SHA-256", "some Weights": "SHA-256", weights + " and more": "SHA-256"} {
		_, err := install(body)
		testenv.Says(t, err, want)
		left, err := os.ReadDir(dir)
		testenv.Must(t, err)
		testenv.Equal(t, "files left", len(left), 0)
	}
	_, err := file.Read(dir)
	testenv.Says(t, err, "missing: run keyprint models fetch")

	testenv.Write(t, filepath.Join(dir, file.Name), "some weightz")
	_, err = file.Read(dir)
	testenv.Is(t, err, manifest.ErrWrongHash)
	for _, want := range []bool{true, false} {
		fetched, err := install(weights)
		testenv.Must(t, err)
		testenv.Equal(t, "fetched", fetched, want)
		testenv.Equal(t, "progress was shown", progress.Len() == len(weights), want)
	}
}

func TestTheDaemonCannotDownload(t *testing.T) {
	deps, err := exec.Command("go", "list", "-deps", "keyprint/cmd/keyprintd").Output()
	testenv.Must(t, err)
	testenv.Equal(t, "it links the manifest", bytes.Contains(deps, []byte("keyprint/models/manifest\n")), true)
	testenv.Equal(t, "it links net/http", bytes.Contains(deps, []byte("\nnet/http\n")), false)
}
