package trial

import (
	"fmt"
	"os"
)

// Main runs the step that the command line names, on the folder that follows it.
// A step needs what earlier ones wrote to be compiled in, so each is a run of its own.
func Main(usage string, steps map[string]func(data string) error) {
	err := fmt.Errorf("usage, from the top of the repository: %s", usage)
	if len(os.Args) == 3 && steps[os.Args[1]] != nil {
		err = steps[os.Args[1]](os.Args[2])
	}
	Exit(err)
}

// Exit ends a fitting program if it has failed.
func Exit(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "fit:", err)
		os.Exit(2)
	}
}

// Sets holds the palms that tails are fitted on.
type Sets struct{ Tongji, IITD, PolyU []Palm }

// ReadSets reads them. No statistic comes from PolyU's few palms, so two thirds of those serve.
func ReadSets(data string) (s Sets, err error) {
	if s.Tongji, err = Read(data+"/palm-tongji", ForTail); err != nil {
		return s, err
	}
	if s.IITD, err = Read(data+"/palm-iitd", ForTail); err != nil {
		return s, err
	}
	s.PolyU, err = Read(data+"/vein-polyu", ForStatistics, ForTail)
	return s, err
}
