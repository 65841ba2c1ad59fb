package sensors

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"
)

// A Group is the sensors of traits that are enrolled together, one for each
// trait. A camera may serve two. Its frames' images are Views.
type Group []Sensor

// Info has the members' kinds and IDs joined. Only a face, which comes first,
// cares for Infrared; only a palm for Cropped, and only a finger for Swipe.
func (g Group) Info() Info {
	var kinds, ids []string
	info := Info{Infrared: g[0].Info().Infrared}
	for _, member := range g {
		own := member.Info()
		kinds, ids = append(kinds, string(own.Kind)), append(ids, own.ID)
		info.Cropped, info.Swipe = info.Cropped || own.Cropped, info.Swipe || own.Swipe
	}
	info.Kind, info.ID = Kind(Join(kinds)), Join(ids)
	return info
}

// Members returns the kind and ID of each of a group's sensors, or of the one
// sensor. It returns none for a group whose IDs cannot be told apart.
func (info Info) Members() (members []Info) {
	kinds, ids := Split(string(info.Kind)), Split(info.ID)
	if len(kinds) == 1 {
		return []Info{info}
	}
	for i := 0; i < len(kinds) && len(kinds) == len(ids); i++ {
		members = append(members, Info{Kind: Kind(kinds[i]), ID: ids[i], Infrared: info.Infrared && ids[i] == ids[0]})
	}
	return members
}

// Find returns the sensor or the group of that kind and ID, or nil unless all of it is present.
func Find(want Info, present []Sensor) Sensor {
	var group Group
	for _, member := range want.Members() {
		i := slices.IndexFunc(present, func(s Sensor) bool { return s.Info().ID == member.ID && s.Info().Kind == member.Kind })
		if i < 0 {
			return nil
		}
		group = append(group, present[i])
	}
	switch len(group) {
	case 0:
		return nil
	case 1:
		return group[0]
	}
	return group
}

// Probe tries every member.
func (g Group) Probe(ctx context.Context) (err error) {
	for _, member := range g {
		err = errors.Join(err, member.Probe(ctx))
	}
	return err
}

// Open starts every member, or none.
func (g Group) Open(ctx context.Context) (Stream, error) {
	s := &groupStream{views: len(g)}
	for view, member := range g {
		info := member.Info()
		if i := slices.IndexFunc(s.members, func(m memberStream) bool { return m.id == info.ID }); i >= 0 {
			s.members[i].views = append(s.members[i].views, view)
			continue
		}
		stream, err := member.Open(ctx)
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
		// The cameras are read after a touch, so that they show that moment.
		at := len(s.members)
		if info.Kind == Finger {
			at, s.touched = 0, true
		}
		s.members = slices.Insert(s.members, at, memberStream{stream, info.ID, []int{view}})
	}
	return s, nil
}

type memberStream struct {
	Stream
	id    string
	views []int
}

type groupStream struct {
	members []memberStream
	views   int
	touched bool
}

// Next leaves out a view that is damaged or has run out, so that the others keep in step.
func (s *groupStream) Next(ctx context.Context) (Frame, error) {
	views, ended := make(Views, s.views), 0
	var taken time.Time
	for _, m := range s.members {
		frame, err := m.Next(ctx)
		switch {
		case errors.Is(err, io.EOF):
			ended++
		case errors.Is(err, ErrBadFrame):
		case err != nil:
			return Frame{}, err
		default:
			for _, view := range m.views {
				views[view] = frame
			}
			if !s.touched && frame.Time.After(taken) {
				taken = frame.Time
			}
		}
	}
	if ended == len(s.members) {
		return Frame{}, io.EOF
	}
	return Frame{Image: views, Time: taken}, nil
}

func (s *groupStream) Close() (err error) {
	for _, m := range s.members {
		err = errors.Join(err, m.Close())
	}
	return err
}
