package eval

import (
	"path/filepath"
	"slices"

	"keyprint/sensors"
)

// A capture is one showing of a person: an image from each folder, relative to it.
type capture []string

func (c capture) String() string { return sensors.Join(c) }

// A person is a subject of each folder, taken as one. With nothing to enrol it
// serves only as an impostor.
type person struct {
	name         string
	enrol, probe []capture
}

// readPeople pairs the folders' subjects, and counts those that are left without a partner.
func readPeople(dirs []string, n int) (people []person, unpaired int, err error) {
	able, rest := make([][]subject, len(dirs)), make([][]subject, len(dirs))
	for i, dir := range dirs {
		subjects, err := readSubjects(dir, n)
		if err != nil {
			return nil, 0, err
		}
		if len(dirs) == 1 {
			return pair([][]subject{subjects}), 0, nil
		}
		unpaired += len(subjects)
		for _, s := range subjects {
			if len(s.enrol) > 0 {
				able[i] = append(able[i], s)
			} else {
				rest[i] = append(rest[i], s)
			}
		}
	}
	people = pair(able)
	// An impostor is made only of spare subjects: one with an enrolled part would be half genuine.
	for i := range dirs {
		for _, s := range able[i][len(people):] {
			rest[i] = append(rest[i], subject{name: s.name, probe: slices.Concat(s.enrol, s.probe)})
		}
	}
	people = append(people, pair(rest)...)
	return people, unpaired - len(people)*len(dirs), nil
}

// pair joins the first subject of each list, then the second, until a list ends.
func pair(lists [][]subject) (people []person) {
	for i := 0; !slices.ContainsFunc(lists, func(list []subject) bool { return i >= len(list) }); i++ {
		var names []string
		var enrol, probe [][]string
		for _, list := range lists {
			names, enrol, probe = append(names, list[i].name), append(enrol, list[i].enrol), append(probe, list[i].probe)
		}
		people = append(people, person{
			name:  sensors.Join(names),
			enrol: captures(names, enrol, len(slices.MinFunc(enrol, byLength))),
			probe: captures(names, probe, len(slices.MaxFunc(probe, byLength))),
		})
	}
	return people
}

func byLength(a, b []string) int { return len(a) - len(b) }

// captures makes n of them from the subjects' files, going round a list that is shorter.
func captures(subjects []string, files [][]string, n int) []capture {
	all := make([]capture, n)
	for i := range all {
		for j, name := range subjects {
			all[i] = append(all[i], filepath.Join(name, files[j][i%len(files[j])]))
		}
	}
	return all
}
