package disk

import (
	"encoding/json"
	"os"

	"keyprint/internal/durable"
	"keyprint/tpm"
)

// BootFile is where the early-boot agent leaves a Boot for the running system.
const BootFile = "/run/keyprint-boot/state.json"

// A Boot is what the early-boot agent saw. Tokens are sealed only to such
// values: an initramfs without the agent would never close the door, and would
// let any volume that is swapped in take the secret.
type Boot struct {
	// PCRs were read before the door closed.
	PCRs tpm.PCRs
	// Failed means that failures are counted in the TPM.
	Failed bool
	// Readers means that the initramfs holds libfprint.
	Readers bool
}

// Write saves it.
func (b Boot) Write(path string) error {
	text, err := json.Marshal(b)
	if err != nil {
		return err
	}
	return durable.WriteFile(path, text, 0o600)
}

// ReadBoot returns nil unless the agent ran in this boot and found the door open.
func ReadBoot(path string) *Boot {
	b := new(Boot)
	if text, err := os.ReadFile(path); err != nil || json.Unmarshal(text, b) != nil || !b.PCRs.DoorOpen() {
		b = nil
	}
	return b
}
