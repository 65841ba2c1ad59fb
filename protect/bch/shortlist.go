package bch

import "bytes"

// A Guess is a codeword that a search found.
type Guess struct {
	Message []byte
	// Score is the sum of the soft values, negated where the codeword has a 1.
	Score float32
}

// A Shortlist keeps the best distinct guesses of one or more searches. The
// score needed to join a full list lets later searches discard patterns sooner.
type Shortlist struct {
	guesses []Guess // best first; those from used on are spare
	used    int
	floor   float32
}

// NewShortlist returns a list of up to size guesses, and room for at least one,
// that score floor or more.
func (c *Code) NewShortlist(size int, floor float32) *Shortlist {
	s := &Shortlist{guesses: make([]Guess, max(size, 1)), floor: floor}
	for i := range s.guesses {
		s.guesses[i].Message = make([]byte, (c.k+7)/8)
	}
	return s
}

// Guesses returns the list, best first, sharing its memory.
func (s *Shortlist) Guesses() []Guess { return s.guesses[:s.used] }

// bar returns the score needed to join.
func (s *Shortlist) bar() float32 {
	if s.used < len(s.guesses) {
		return s.floor
	}
	return s.guesses[s.used-1].Score
}

// Add copies g into the list if it scores well enough.
func (s *Shortlist) Add(g Guess) {
	if !(g.Score >= s.bar()) { // also refuses NaN
		return
	}
	at := 0
	for at < s.used && !bytes.Equal(s.guesses[at].Message, g.Message) {
		at++
	}
	switch {
	case at < s.used:
		g.Score = max(g.Score, s.guesses[at].Score)
	case s.used < len(s.guesses):
		s.used++
	default:
		at--
	}
	copy(s.guesses[at].Message, g.Message)
	s.guesses[at].Score = g.Score
	for ; at > 0 && s.guesses[at-1].Score < g.Score; at-- {
		s.guesses[at-1], s.guesses[at] = s.guesses[at], s.guesses[at-1]
	}
}

// Wipe erases the guesses and empties the list.
func (s *Shortlist) Wipe() {
	for i := range s.guesses {
		clear(s.guesses[i].Message)
		s.guesses[i].Score = 0
	}
	s.used = 0
}
