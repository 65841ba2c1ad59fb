package cli

import "github.com/spf13/cobra"

// Commands returns the tree of commands, from which the manual and the completions are made.
func Commands() *cobra.Command { return new(app).root() }
