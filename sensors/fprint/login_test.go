package fprint_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/msteinert/pam/v2"

	"keyprint/internal/api"
	"keyprint/internal/imagefile"
	"keyprint/internal/pipeline"
	"keyprint/internal/sandbox"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/sensors/fprint/virtual"
)

func TestARealPrintLogsInThroughLibfprintAndPAM(t *testing.T) {
	t.Parallel()
	prints := func(subject string, captures ...int) (touches []virtual.Touch) {
		for _, n := range captures {
			img, err := imagefile.Read(testenv.Shared(t, "data", "finger-fvc2002-db1b", subject, fmt.Sprintf("%02d.jpg", n)))
			testenv.Must(t, err)
			touches = append(touches, virtual.Press(img))
		}
		return touches
	}
	m := rig.New(t)
	reader := m.Plug(virtual.Image)
	reader.Queue(prints("102", 1, 2, 3, 4, 5, 6, 1)...)
	caller := rig.Root()
	caller.Progress = func(api.Progress) { reader.Prompt() }
	_, err := m.Enrol(t.Context(), caller, api.EnrolRequest{Trait: "finger"}, rig.Secret(t, rig.Password))
	testenv.Must(t, err)
	m.Serve()
	m.Stack("sudo", "auth required "+sandbox.PAMModule(m.Dir, testenv.Bin(t))+" mode=now timeout=60\n")

	login := func(touches []virtual.Touch) (shown []string, err error) {
		reader.Queue(touches...)
		tx, err := pam.StartConfDir("sudo", m.User, pam.ConversationFunc(func(_ pam.Style, text string) (string, error) {
			shown = append(shown, text)
			reader.Prompt()
			return "", nil
		}), m.Dir.PAMDir())
		testenv.Must(t, err)
		defer func() { testenv.Must(t, tx.End()) }()
		err = tx.Authenticate(0)
		return shown, err
	}
	shown, err := login(prints("102", 7, 8, 6, 7, 8))
	testenv.Must(t, err)
	testenv.Says(t, fmt.Errorf("%q", shown), "the reader")
	_, err = login(slices.Repeat(prints("103", 1), pipeline.MaxDecisions))
	testenv.Is(t, err, pam.ErrAuth)
	awaitRelease(t, reader)
}
