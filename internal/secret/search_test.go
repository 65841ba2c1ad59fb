package secret_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"keyprint/internal/testenv"
)

// A search finds even a small piece of what it has been given, at any alignment.
type search struct {
	// pieces are kept by their first eight bytes, of which likely holds a hash.
	pieces map[uint64][]piece
	likely [1 << 24 / 64]uint64
	// example has one piece of each kind.
	example map[string][]byte
}

type piece struct {
	kind string
	data []byte
}

func newSearch() *search { return &search{pieces: map[uint64][]piece{}, example: map[string][]byte{}} }

func hash(start uint64) uint64 { return start * 0x9e3779b97f4a7c15 >> 40 }

// add cuts data into pieces, and leaves out those so plain that they could be anything.
func (s *search) add(kind string, data []byte) {
	size := 32
	if len(data) <= 64 {
		size = max(min(len(data), 16), 1)
	}
	for part := range slices.Chunk(bytes.Clone(data), size) {
		if len(part) < size || variety(part) < size*3/8 || variety(part[:min(size, 8)]) < 4 {
			continue
		}
		s.example[kind] = part
		if size < 8 {
			continue
		}
		start := binary.LittleEndian.Uint64(part)
		s.pieces[start] = append(s.pieces[start], piece{kind, part})
		s.likely[hash(start)/64] |= 1 << (hash(start) % 64)
	}
}

// variety returns how many different bytes there are.
//
//go:norace
func variety(data []byte) (n int) {
	var seen [256]bool
	for _, b := range data {
		if !seen[b] {
			seen[b], n = true, n+1
		}
	}
	return n
}

// scan counts the pieces in data by kind. The race detector would make it ten times slower.
//
//go:norace
func (s *search) scan(data []byte, found map[string]int) {
	var start uint64
	for i, b := range data {
		start = start>>8 | uint64(b)<<56
		if h := hash(start); i >= 7 && s.likely[h/64]>>(h%64)&1 != 0 {
			for _, p := range s.pieces[start] {
				if bytes.HasPrefix(data[i-7:], p.data) {
					found[p.kind]++
				}
			}
		}
	}
	for kind, short := range s.example {
		if len(short) < 8 && bytes.Contains(data, short) {
			found[kind]++
		}
	}
}

func (s *search) kinds() []string { return slices.Sorted(maps.Keys(s.example)) }

// inFiles also looks for each kind's example as a log would print it.
func (s *search) inFiles(t *testing.T, dir string) map[string]int {
	found := map[string]int{}
	testenv.Must(t, filepath.WalkDir(dir, func(path string, file fs.DirEntry, err error) error {
		// The software TPM's own files stand for the inside of a chip.
		if err != nil || !file.Type().IsRegular() || filepath.Dir(path) == filepath.Join(dir, "tpm") {
			return err
		}
		data := testenv.Read(t, path)
		s.scan(data, found)
		for kind, p := range s.example {
			if bytes.Contains(data, fmt.Appendf(nil, "%x", p)) || bytes.Contains(data, bytes.Trim(fmt.Append(nil, p), "[]")) {
				found[kind]++
			}
		}
		return nil
	}))
	return found
}

// A child is a process of the test's own, whose memory the test can read.
type child struct{ mem, maps *os.File }

// startChild holds the program at its first instruction, since it soon shuts out anyone who has not yet opened its memory.
func startChild(t *testing.T, cmd *exec.Cmd) child {
	runtime.LockOSThread() // only the thread that started it may let it go
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true}
	testenv.Must(t, cmd.Start())
	pid := cmd.Process.Pid
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	_, err := syscall.Wait4(pid, nil, 0, nil)
	testenv.Must(t, err)
	open := func(name string, flag int) *os.File {
		f, err := os.OpenFile(fmt.Sprintf("/proc/%d/%s", pid, name), flag, 0)
		testenv.Must(t, err)
		t.Cleanup(func() { f.Close() })
		return f
	}
	c := child{open("mem", os.O_RDWR), open("maps", os.O_RDONLY)}
	testenv.Must(t, syscall.PtraceDetach(pid))
	return c
}

// regions calls f for each writable mapping.
func (c child) regions(t *testing.T, f func(start, end int64, line string)) {
	list, err := io.ReadAll(io.NewSectionReader(c.maps, 0, 1<<30))
	testenv.Must(t, err)
	for line := range strings.Lines(string(list)) {
		var start, end int64
		var access string
		if _, err := fmt.Sscanf(line, "%x-%x %s", &start, &end, &access); err == nil && access[1] == 'w' {
			f(start, end, line)
		}
	}
}

func (s *search) inMemory(t *testing.T, c child) map[string]int {
	const step, overlap = 1 << 16, 31
	found, block, blank := map[string]int{}, make([]byte, step+overlap), make([]byte, step+overlap)
	c.regions(t, func(start, end int64, _ string) {
		for at := start; at < end; at += step {
			n, _ := c.mem.ReadAt(block[:min(end-at, step+overlap)], at) // it may just have been unmapped
			if !bytes.Equal(block[:n], blank[:n]) {
				s.scan(block[:n], found)
			}
		}
	})
	return found
}

// plant writes at the far end of the first thread's stack, which is not in use.
func (c child) plant(t *testing.T, data []byte) {
	c.regions(t, func(start, _ int64, line string) {
		if strings.HasSuffix(line, "[stack]\n") {
			_, err := c.mem.WriteAt(data, start+3)
			testenv.Must(t, err)
		}
	})
}
