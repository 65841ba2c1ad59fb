// Package faults_test breaks what the daemon stands on: its process, the disk,
// the clock, the TPM, the bus and the sensors. After each fault the password
// must work, no wrong palm may match, and no enrolment may be lost.
package faults_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/msteinert/pam/v2"

	"keyprint/daemon"
	"keyprint/daemon/lockout"
	"keyprint/internal/layout"
	"keyprint/internal/sandbox"
	"keyprint/internal/store"
	"keyprint/internal/testenv"
	"keyprint/internal/testenv/rig"
	"keyprint/tpm"
)

// Two accounts that every Linux has.
const (
	user, other       = "nobody", "bin"
	userUID, otherUID = 65534, 2
)

// How a login ended.
const byPalm, byPassword = "by the palm", "by the password"

// logIn goes through libpam and the module at its default timeout, and types the password if it is asked for.
func logIn(t *testing.T, s layout.Sandbox, name string) string {
	asked := false
	tx, err := pam.StartConfDir("login", name, pam.ConversationFunc(func(style pam.Style, _ string) (string, error) {
		asked = asked || style == pam.PromptEchoOff
		return rig.Password, nil
	}), s.PAMDir())
	if err == nil {
		defer tx.End() //nolint:errcheck // the verdict is in by then
		err = tx.Authenticate(0)
	}
	switch {
	case err != nil:
		t.Errorf("the password did not work: %v", err)
		return err.Error()
	case asked:
		return byPassword
	}
	return byPalm
}

func writeLoginStack(t *testing.T, s layout.Sandbox) {
	testenv.Write(t, s.In("typed"), fmt.Sprintf("#!/bin/sh\n[ \"$(tr -d '\\0')\" = '%s' ]\n", rig.Password))
	testenv.Write(t, filepath.Join(s.PAMDir(), "login"),
		"auth sufficient "+sandbox.PAMModule(s, testenv.Bin(t))+" mode=now keyring\nauth required pam_exec.so quiet expose_authtok "+s.In("typed")+"\n")
}

// serve puts a rig on its bus, and returns what logs the user in with a palm in view.
func serve(t *testing.T, r *rig.Rig) func(palm uint64) string {
	writeLoginStack(t, r.Dir)
	r.Serve()
	return func(palm uint64) string {
		r.Palm.Feed(rig.Probe(palm))
		return logIn(t, r.Dir, user)
	}
}

// rebuild replaces a rig's daemon with one that has other links to the machine.
func rebuild(r *rig.Rig, change func(*daemon.Options)) {
	options := r.Options
	change(&options)
	r.Daemon = daemon.New(options)
}

func vaultOf(s layout.Sandbox, chip *tpm.Chip) *tpm.Vault {
	return &tpm.Vault{Chip: chip, Anchor: s.In("state", "tpm", "anchor.json"), Size: store.VaultSize}
}

func storeOf(r *rig.Rig) *store.Store {
	return store.New(r.Dir.In("state", "tpm", "records"), vaultOf(r.Dir, r.TPM))
}

func recordPath(s layout.Sandbox, uid int, id string) string {
	return s.In("state", "tpm", "records", fmt.Sprint(uid), id+".kpr")
}

func failures(s layout.Sandbox, uid uint32) int {
	n, _ := lockout.New(s.In("state", "failures"), lockout.Now).Failures(uid) // a lockout is a count too
	return n
}

func walk(t *testing.T, s layout.Sandbox, visit func(path string)) {
	testenv.Must(t, filepath.WalkDir(s.In("state"), func(path string, _ fs.DirEntry, err error) error {
		visit(path)
		return err
	}))
}

func temporaryFiles(t *testing.T, s layout.Sandbox) (n int) {
	walk(t, s, func(path string) {
		if strings.HasPrefix(filepath.Base(path), ".") {
			n++
		}
	})
	return n
}

func listed(t *testing.T, r *rig.Rig) string {
	t.Helper()
	list, err := r.List(rig.Root(), user)
	testenv.Must(t, err)
	var ids []string
	for _, e := range list {
		ids = append(ids, e.ID)
	}
	return strings.Join(ids, " ")
}

func remove(t *testing.T, r *rig.Rig, name, which string) error {
	_, err := r.Remove(t.Context(), rig.Root(), name, which)
	return err
}

func overwrite(t *testing.T, path string, data []byte) {
	t.Helper()
	testenv.Must(t, os.WriteFile(path, data, 0o600))
}
