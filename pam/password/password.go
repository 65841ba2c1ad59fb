// Package password checks a user's password through libpam.
package password

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"unsafe"

	"github.com/msteinert/pam/v2"

	"keyprint/internal/api"
	"keyprint/internal/secret"
)

// Service is the PAM service that checks passwords, and nothing else.
const Service = "keyprint-password"

// A Checker is a folder of PAM services, such as /etc/pam.d.
type Checker string

// Check returns nil only if the stack asked for the password and accepted it,
// so a stack that passes on a biometric or on anything remembered is no use.
func (dir Checker) Check(user string, password *secret.Bytes) error {
	text := password.Expose()
	if len(text) == 0 {
		return api.WrongPassword.Errorf("this needs the password of %s", user)
	}
	wrong := api.WrongPassword.Errorf("that is not the password of %s", user)
	if bytes.IndexByte(text, 0) >= 0 {
		return wrong
	}
	// Without its own file, libpam would run the "other" service.
	file := filepath.Join(string(dir), Service)
	if _, err := os.Stat(file); err != nil {
		return fmt.Errorf("cannot check passwords: %w: install keyprint again", err)
	}

	runtime.LockOSThread() // PAM modules may keep state for each thread
	defer runtime.UnlockOSThread()
	asked := false
	t, err := pam.StartConfDir(Service, user, pam.ConversationFunc(func(style pam.Style, _ string) (string, error) {
		if style != pam.PromptEchoOff {
			return "", nil
		}
		asked = true
		return unsafe.String(&text[0], len(text)), nil // a copy could not be wiped; libpam wipes its own
	}), string(dir))
	if err != nil {
		return fmt.Errorf("cannot check passwords: %w", err)
	}
	err = t.Authenticate(pam.Silent | pam.DisallowNullAuthtok)
	if ended := t.End(); err == nil && ended != nil {
		return ended
	}
	switch {
	case !asked:
		return errors.New(file + " does not ask for the password")
	case err != nil:
		return wrong
	}
	return nil
}
