// Command keyprint enrols, verifies and looks after biometric logins.
package main

import (
	"os"

	"keyprint/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:])) }
