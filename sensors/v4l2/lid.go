package v4l2

import (
	"path/filepath"
	"strconv"
	"strings"
	"unsafe"
)

const (
	// eviocgsw is EVIOCGSW(8) of <linux/input.h>: read the switches.
	eviocgsw = 2<<30 | 8<<16 | 'E'<<8 | 0x1b
	// lidSwitch is the bit of SW_LID, which is set while the lid is shut.
	lidSwitch = 1
)

// lidShut asks ACPI, or else the input devices. A lid that cannot be read counts as open.
func (m *machine) lidShut() bool {
	lids, _ := filepath.Glob(filepath.Join(m.root, "proc/acpi/button/lid/*"))
	for _, lid := range lids {
		if state := attribute(lid, "state"); strings.HasSuffix(state, "closed") || strings.HasSuffix(state, "open") {
			return strings.HasSuffix(state, "closed")
		}
	}
	inputs, _ := filepath.Glob(filepath.Join(m.root, "sys/class/input/event*"))
	for _, input := range inputs {
		if has, _ := strconv.ParseUint(attribute(input, "device/capabilities/sw"), 16, 64); has&lidSwitch == 0 {
			continue
		}
		dev, err := m.open(filepath.Join(m.root, "dev/input", filepath.Base(input)))
		if err != nil {
			continue
		}
		var switches uint64
		err = dev.Ioctl(eviocgsw, unsafe.Pointer(&switches))
		_ = dev.close() // nothing was written
		if err == nil {
			return switches&lidSwitch != 0
		}
	}
	return false
}
