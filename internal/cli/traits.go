package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"keyprint/internal/layout"
	"keyprint/internal/pipeline"
	"keyprint/sensors"
)

func traitHelp() string {
	return "TRAIT is one of " + strings.Join(pipeline.TraitNames(), ", ") + ". A vein or an iris needs a near-infrared\n" +
		"camera that is set aside for it under [sensors] in " + layout.ConfigFile + ".\n" +
		"Traits joined by +, such as face+iris, share one key, and a weak sample of one is carried by the other."
}

// schemeHelp lists each trait and pair of traits that has a choice.
func schemeHelp() string {
	names := pipeline.TraitNames()
	traits := slices.Clone(names)
	for i, first := range names {
		for _, second := range names[i+1:] {
			pair, _ := pipeline.Canonical(sensors.Join([]string{first, second})) // the names are its own
			traits = append(traits, pair)
		}
	}
	text := "The scheme is " + pipeline.DefaultScheme + " unless --scheme names another:\n"
	for _, trait := range traits {
		if others := slices.DeleteFunc(pipeline.Schemes(trait), func(s string) bool { return s == pipeline.DefaultScheme }); len(others) > 0 {
			text += fmt.Sprintf("\n    %-10s %s", trait, strings.Join(others, ", "))
		}
	}
	return text
}

// schemeFlag is for a command whose first argument is a trait.
func schemeFlag(cmd *cobra.Command, scheme *string) {
	cmd.Flags().StringVar(scheme, "scheme", "", "protect with this `scheme`")
	// It fails only for a flag that does not exist.
	_ = cmd.RegisterFlagCompletionFunc("scheme", func(_ *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
		trait, _ := pipeline.Canonical(append(args, "")[0]) // no trait has no schemes
		return pipeline.Schemes(trait), cobra.ShellCompDirectiveNoFileComp
	})
}

// firstTrait is what setup enrols, with those sensors, if no trait is named.
func firstTrait(found []sensors.Kind) string {
	for _, trait := range []string{pipeline.Face, pipeline.Finger, pipeline.Palm, pipeline.Vein, pipeline.Iris} {
		if kinds, _ := pipeline.SensorKinds(trait); slices.Contains(found, kinds[0]) {
			return trait
		}
	}
	return pipeline.Face
}
