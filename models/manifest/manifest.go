// Package manifest lists the pretrained networks that keyprint uses but does
// not ship, and reads them only if they are the very files listed.
package manifest

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// A File is one network.
type File struct {
	Name      string `json:"name"`
	Size      int64  `json:"size"`
	SHA256    string `json:"sha256"`
	URL       string `json:"url"`
	Makers    string `json:"makers"`
	Licence   string `json:"licence"`
	TrainedOn string `json:"trained_on"`
}

const (
	github    = "https://raw.githubusercontent.com/"
	mediaPipe = github + "SludgePhD/Zaru/95d4f0c1c4afb509061e1f43fceaed91e4f21434/3rdparty/onnx/"
)

// The networks.
var (
	FaceDetector = File{
		"yunet_s_dynamic.onnx", 237823, "daede24002cc8590f457998cc5e6c9e8b82f45f6bd969506a8913cd4ed10a2d3",
		github + "ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx/yunet_s_dynamic.onnx",
		"Shiqi Yu and others (YuNet)", "Apache-2.0", "WIDER FACE",
	}
	FaceEmbedder = File{
		"MobileFaceNet.onnx", 3998070, "b7120c095d60094f28a4a54ba6a8bf51b297a6273fb40ef6350dfec1f63d9507",
		github + "foamliu/MobileFaceNet/a6cc9032a659b615f477833e1a70b5e7931bcccc/weights/MobileFaceNet.onnx",
		"foamliu (MobileFaceNet)", "Apache-2.0", "MS-Celeb-1M",
	}
	SpoofCheck = File{
		"MiniFASNetV2.onnx", 1744126, "f0616a1c7123d4978623910241b812943d2d5bba032eac26cc0416764517ef4a",
		github + "fizray/project-ineffa/4ff8a47a372d1e422a3ba8f33775fc889ed7fca3/models/2.7_80x80_MiniFASNetV2.onnx",
		"Minivision (Silent-Face-Anti-Spoofing), exported by fizray", "Apache-2.0", "not published",
	}
	PalmDetector = File{
		"palm_detection_lite.onnx", 3905003, "9d5a29b79cfd0cdffd62014078dcf22eeb4b6db8918c45ce95a26ea97b486170",
		mediaPipe + "palm_detection_lite.onnx", "Google (MediaPipe), exported by the Zaru project", "Apache-2.0", "not published",
	}
	HandLandmarks = File{
		"hand_landmark_lite.onnx", 4098194, "9733cb98758a8a8031190a42f9272d263e991e13135e2111d93f440f0ac54b74",
		mediaPipe + "hand_landmark_lite.onnx", "Google (MediaPipe), exported by the Zaru project", "Apache-2.0", "not published",
	}
)

// Files lists them all.
var Files = []File{FaceDetector, FaceEmbedder, SpoofCheck, PalmDetector, HandLandmarks}

var (
	// ErrMissing means that the file has not been fetched.
	ErrMissing = errors.New("is missing")
	// ErrWrongHash means that the bytes are not the listed file's.
	ErrWrongHash = errors.New("its SHA-256 is not the manifest's")
)

// Check returns all that r holds, if that is the file.
func (f File) Check(r io.Reader) ([]byte, error) {
	data := make([]byte, f.Size+1)
	n, err := io.ReadFull(r, data)
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if sum := sha256.Sum256(data[:n]); hex.EncodeToString(sum[:]) != f.SHA256 {
		return nil, ErrWrongHash
	}
	return data[:n], nil
}

// Read returns the file's checked bytes from a folder. Use those, and not the
// path, which could change in between.
func (f File) Read(dir string) ([]byte, error) {
	path := filepath.Join(dir, f.Name)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the model %s %w: run keyprint models fetch", path, ErrMissing)
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := f.Check(file)
	if err != nil {
		return nil, fmt.Errorf("the model %s is damaged, since %w: run keyprint models fetch", path, err)
	}
	return data, nil
}
