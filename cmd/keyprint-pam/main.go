// Command keyprint-pam is started by pam_keyprint.so, with a socket as descriptor 3.
package main

import (
	"os"

	"keyprint/pam/helper"
)

func main() {
	helper.Run(os.Args[1:], os.NewFile(3, "module"))
}
