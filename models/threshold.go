package models

import "math"

// Threshold returns the cosine that a sample must reach when it is tried
// against that many enrolments. Each gets an equal share of FAR.
func (t Tail) Threshold(enrolments int) float32 {
	return float32(t.Score + t.Scale*math.Log(float64(max(enrolments, 1))))
}
