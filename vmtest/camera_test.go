//go:build vm

package vmtest

import (
	"testing"

	"keyprint/internal/testenv"
	"keyprint/vmtest/guest"
)

func TestCameras(t *testing.T) {
	g := guest.Boot(t)
	g.Build("/root/inguest", "test", "-c", "-tags", "vm", "./vmtest/inguest")
	output, status := g.Try("KEYPRINT_IN_GUEST=1 /root/inguest -test.v -test.timeout 8m")
	t.Log("\n" + output)
	testenv.Equal(t, "exit status", status, 0)
	contains(t, output, "--- PASS")
}
