package eval

import (
	"cmp"
	"slices"

	"keyprint/models"
)

// maxMistakes is how many wrong verdicts of each kind a result names.
const maxMistakes = 20

// A Result is what Run measured. Its JSON form is the output of `keyprint eval
// --json`, which docs/evaluation.md describes. All rates are fractions.
type Result struct {
	Trait  string `json:"trait"`
	Model  string `json:"model"`
	Scheme string `json:"scheme"`
	Dir    string `json:"dir"`
	Enroll int    `json:"enroll"`
	// Paired means that each subject was put together from one of each of Dirs,
	// who are different people. Unpaired counts those left without a partner.
	Paired   bool     `json:"paired"`
	Dirs     []string `json:"dirs"`
	Unpaired int      `json:"unpaired"`
	// Threshold is the shipped one, for a user with one enrolment.
	Threshold float32 `json:"threshold"`
	// MessageBits is the least that the model asks of the scheme.
	MessageBits int `json:"message_bits"`

	Subjects      int `json:"subjects"`
	Enrolled      int `json:"enrolled"`
	Gated         int `json:"gated"` // of those enrolled
	ImpostorsOnly int `json:"impostors_only"`
	Probes        int `json:"probes"`

	Genuine      int  `json:"genuine"`
	Impostor     int  `json:"impostor"`
	FalseRejects int  `json:"false_rejects"`
	FalseAccepts int  `json:"false_accepts"`
	FRR          Rate `json:"frr"`
	FAR          Rate `json:"far"`
	// EER comes from the scores, since the decoder runs at one threshold only.
	// It counts unscored genuine trials as rejects; EERScored leaves them out.
	EER       float64 `json:"eer"`
	EERScored float64 `json:"eer_scored"`

	FRRAtFAR       []OperatingPoint `json:"frr_at_far"`
	Identification Identification   `json:"identification"`
	// Keys and Bits are there if they were asked for, and the scheme has them.
	Keys *Keys       `json:"keys,omitempty"`
	Bits []BitsPoint `json:"accept_by_bits,omitempty"`

	Rejected Rejected `json:"rejected"`
	Decoded  Decoded  `json:"decoded"`
	// SpoofCheck is reported apart: no count or rate above depends on it.
	SpoofCheck SpoofCheck `json:"spoof_check"`

	FailedToEnroll      Failures `json:"failed_to_enroll"`      // subjects
	FailedToAcquire     Failures `json:"failed_to_acquire"`     // probes
	SkippedAtEnrollment Failures `json:"skipped_at_enrollment"` // images

	WorstRejects []Mistake `json:"worst_rejects"`
	WorstAccepts []Mistake `json:"worst_accepts"`

	genuineScores, impostorScores histogram
	askedKeys, askedBits          bool
	aided                         bool // records hold an alignment aid
}

// Rejected splits the false rejects by cause.
type Rejected struct {
	// Unscored trials had no enrolment, or no usable probe.
	Unscored       int `json:"unscored"`
	BelowThreshold int `json:"below_threshold"`
	// LostByDecoder trials reached the threshold and still released no key.
	LostByDecoder int `json:"lost_by_decoder"`
}

// Decoded counts the trials that went through the real decoder.
type Decoded struct {
	Genuine int `json:"genuine"`
	// NearImpostors is all those that scored near the threshold or above it.
	NearImpostors    int `json:"near_impostors"`
	SampledImpostors int `json:"sampled_impostors"`
	// BelowThreshold counts keys released well below the threshold. Unless it is
	// zero the scheme breaks its contract, and the false accepts are too few.
	BelowThreshold int `json:"accepted_below_threshold"`
}

// SpoofCheck counts the usable probes by the model's verdict.
type SpoofCheck struct {
	Live      int `json:"live"`
	Spoof     int `json:"spoof"`
	Unchecked int `json:"unchecked"`
	// MatchedSpoof and MatchedUnchecked count the genuine trials that released
	// the key from such a probe, and so would fail where it must be live.
	MatchedSpoof     int `json:"matched_spoof"`
	MatchedUnchecked int `json:"matched_unchecked"`
}

func (s *SpoofCheck) add(verdict models.Liveness, trials []trial) {
	matched := 0
	if slices.ContainsFunc(trials, func(t trial) bool { return t.genuine && t.accepted }) {
		matched = 1
	}
	switch verdict {
	case models.Live:
		s.Live++
	case models.Spoof:
		s.Spoof++
		s.MatchedSpoof += matched
	case models.Unchecked:
		s.Unchecked++
		s.MatchedUnchecked += matched
	}
}

// Failures counts what could not be used.
type Failures struct {
	Count int `json:"count"`
	// Causes has the commonest first.
	Causes []Cause `json:"causes"`
}

// A Cause is one of the model's hints, or "unreadable".
type Cause struct {
	Code  string `json:"code"`
	Text  string `json:"text"`
	Count int    `json:"count"`
	// Example is the first subject or image by name.
	Example string `json:"example"`
}

// A Mistake is a scored trial with the wrong verdict.
type Mistake struct {
	Probe      string  `json:"probe"`
	Enrollment string  `json:"enrollment"`
	Score      float32 `json:"score"`
}

func (f *Failures) add(hint *models.Hint, name string) {
	f.Count++
	i := slices.IndexFunc(f.Causes, func(c Cause) bool { return c.Code == hint.Code })
	if i < 0 {
		i, f.Causes = len(f.Causes), append(f.Causes, Cause{Code: hint.Code})
	}
	c := &f.Causes[i]
	if c.Count++; c.Count == 1 || name < c.Example {
		c.Text, c.Example = hint.Text, name
	}
}

func (r *Result) addGenuine(t trial, m Mistake) {
	r.Genuine++
	r.Decoded.Genuine++
	r.genuineScores.add(t.score)
	switch {
	case t.accepted:
		if !t.near {
			r.Decoded.BelowThreshold++
		}
		return
	case t.score >= r.Threshold:
		r.Rejected.LostByDecoder++
	default:
		r.Rejected.BelowThreshold++
	}
	r.FalseRejects++
	r.WorstRejects = keepWorst(r.WorstRejects, m, 1)
}

func (r *Result) addImpostor(t trial, m Mistake) {
	r.Impostor++
	r.impostorScores.add(t.score)
	switch {
	case t.near:
		r.Decoded.NearImpostors++
	case t.decoded:
		r.Decoded.SampledImpostors++
	}
	if t.accepted {
		r.FalseAccepts++
		r.WorstAccepts = keepWorst(r.WorstAccepts, m, -1)
		if !t.near {
			r.Decoded.BelowThreshold++
		}
	}
}

// keepWorst adds m to a bounded list, in rising order of sign·Score.
func keepWorst(list []Mistake, m Mistake, sign float32) []Mistake {
	at, _ := slices.BinarySearchFunc(list, m, func(a, b Mistake) int {
		return cmp.Or(cmp.Compare(sign*a.Score, sign*b.Score), cmp.Compare(a.Probe, b.Probe), cmp.Compare(a.Enrollment, b.Enrollment))
	})
	list = slices.Insert(list, at, m)
	return list[:min(len(list), maxMistakes)]
}

// finish works out the rates, and leaves no list to marshal as null.
func (r *Result) finish() {
	r.FRR, r.FAR = newRate(r.FalseRejects, r.Genuine), newRate(r.FalseAccepts, r.Impostor)
	curve := tradeOff(&r.genuineScores, &r.impostorScores, r.Rejected.Unscored)
	r.EER, r.FRRAtFAR = equalErrorRate(curve), operatingPoints(curve, r.Impostor)
	r.Identification.finish(r.Genuine, r.Enrolled)
	r.EERScored = equalErrorRate(tradeOff(&r.genuineScores, &r.impostorScores, 0))
	for _, f := range []*Failures{&r.FailedToEnroll, &r.FailedToAcquire, &r.SkippedAtEnrollment} {
		f.Causes = append([]Cause{}, f.Causes...)
		slices.SortFunc(f.Causes, func(a, b Cause) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Code, b.Code)) })
	}
	r.WorstRejects, r.WorstAccepts = append([]Mistake{}, r.WorstRejects...), append([]Mistake{}, r.WorstAccepts...)
}
