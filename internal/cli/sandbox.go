package cli

import (
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"keyprint/internal/layout"
)

func sandboxCommand() *cobra.Command {
	var tpmDelay time.Duration
	cmd := &cobra.Command{
		Use:   "sandbox [-- COMMAND...]",
		Short: "Try keyprint in a temporary folder, with no root and no hardware",
		Long: "Runs a shell or a command against a private bus, software TPM, daemon and PAM\n" +
			"configuration, all in the folder $KEYPRINT_SANDBOX, and passes on its exit status.",
		RunE: func(_ *cobra.Command, args []string) error {
			return becomeSandbox(append([]string{"run", "--tpm-delay=" + tpmDelay.String(), "--"}, args...))
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().DurationVar(&tpmDelay, "tpm-delay", 0, "add this much to each TPM command, as a real chip would")
	return cmd
}

func feedCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "feed SENSOR FILE...",
		Short: "In the sandbox, give a sensor the images for the next enrolment or attempt",
		Long:  "SENSOR is camera, palm, finger, vein or iris. The request ends when the images run out.",
		Args:  needs(cobra.MinimumNArgs(2)),
		RunE: func(_ *cobra.Command, args []string) error {
			if layout.CurrentSandbox() == "" {
				return errors.New("feed works only inside keyprint sandbox")
			}
			return becomeSandbox(append([]string{"feed", "--"}, args...))
		},
	}
}

// becomeSandbox hands over to the one program that holds the shortcuts.
func becomeSandbox(args []string) error {
	path, err := layout.Part("keyprint-sandbox")
	if err != nil {
		return fmt.Errorf("the sandbox is not built or installed: %w", err)
	}
	return syscall.Exec(path, append([]string{path}, args...), os.Environ())
}
