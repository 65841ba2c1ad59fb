package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"gonum.org/v1/gonum/stat"

	"keyprint/internal/vec"
	"keyprint/models/hog"
	"keyprint/models/internal/trial"
	"keyprint/protect/chaos"
)

type rates = [chaos.Projections]float64

const (
	bats, flights    = 6, 12
	lowest, highest  = 3.85, 4 // rates
	tuningPalms      = 30
	tuningKeys       = 2
	cooling, pulsing = 0.9, 0.9 // Yang's α and γ
)

func fitRates(palms []trial.Palm) error {
	model := hog.Palm(true)
	var templates [][]float32
	var probes []vec.Matrix
	for _, p := range palms[:min(tuningPalms, len(palms))] {
		template, err := model.Template(trial.Extract(model, p.Enrol...))
		if samples := trial.Extract(model, p.Probe[0]); err == nil && samples != nil {
			pose, _ := samples[0].Candidates.Nearest(template)
			templates, probes = append(templates, template), append(probes, vec.Matrix{Rows: 1, Cols: len(template), Data: samples[0].Candidates.Row(pose)})
		}
	}
	var failure error
	best := fly(func(r *rates) (sum float64) {
		for key := range tuningKeys {
			merit, err := identify(scheme(r, 1, false), templates, probes, byte(100+key))
			if sum += merit / tuningKeys; err != nil {
				failure = err
			}
		}
		return sum
	})
	if failure != nil {
		return failure
	}
	var list strings.Builder
	for i, rate := range best {
		fmt.Fprintf(&list, "%g,%c", rate, "       \n"[i%8])
	}
	return trial.Generate("protect/chaos/tuned.go", "hog", "chaos", "// Tuned holds the rates that the bat algorithm found.\nvar Tuned = [Projections]float64{\n"+list.String()+"}\n")
}

// identify returns the identification rate in per cent. That is often 100, so
// it adds how many deviations lie between genuine and other scores.
func identify(s chaos.Scheme, templates [][]float32, probes []vec.Matrix, key byte) (float64, error) {
	all := templates[:len(templates):len(templates)]
	for _, probe := range probes {
		all = append(all, probe.Data)
	}
	locks, err := trial.Enrol(s, all, key)
	if err != nil {
		return 0, err
	}
	var genuine, others []float64
	var rate float64
	for i, probe := range locks[len(templates):] {
		own, rival := float64(probe.Link(locks[i], false)), -1.0
		for j, enrolled := range locks[:len(templates)] {
			if j != i {
				others = append(others, float64(probe.Link(enrolled, false)))
				rival = max(rival, others[len(others)-1])
			}
		}
		if genuine = append(genuine, own); own > rival {
			rate += 100 / float64(len(probes))
		}
	}
	return rate + (stat.Mean(genuine, nil)-stat.Mean(others, nil))/stat.StdDev(others, nil), nil
}

// fly is the bat algorithm. It returns the chaotic rates of the highest merit that it met.
func fly(merit func(*rates) float64) rates {
	type bat struct {
		at, speed              rates
		merit, loudness, pulse float64
	}
	random := rand.New(rand.NewPCG(1, 2))
	chaotic := func(rate float64) float64 {
		for rate = math.Round(rate*1e6) / 1e6; rate < lowest || !chaos.Chaotic(rate); {
			rate = math.Round((lowest+(highest-lowest)*random.Float64())*1e6) / 1e6
		}
		return rate
	}
	swarm, best := make([]bat, bats), bat{merit: math.Inf(-1)}
	for b := range swarm {
		for i := range swarm[b].at {
			swarm[b].at[i] = chaotic(0)
		}
		if swarm[b].merit, swarm[b].loudness = merit(&swarm[b].at), 1; swarm[b].merit > best.merit {
			best = swarm[b]
		}
	}
	for flight := range flights {
		fmt.Printf("flight %d: merit %.3f\n", flight, best.merit)
		for b := range swarm {
			own := &swarm[b]
			next, frequency, local := *own, random.Float64(), random.Float64() > own.pulse
			for i := range next.at {
				own.speed[i] += (best.at[i] - own.at[i]) * frequency
				if next.at[i] += own.speed[i]; local {
					next.at[i] = best.at[i] + (2*random.Float64()-1)*own.loudness*(highest-lowest)/10
				}
				next.at[i] = chaotic(next.at[i])
			}
			if next.merit = merit(&next.at); next.merit > own.merit && random.Float64() < own.loudness {
				own.at, own.merit = next.at, next.merit
				own.loudness, own.pulse = own.loudness*cooling, (1-math.Exp(-pulsing*float64(flight+1)))/2
			}
			if next.merit > best.merit {
				best = next
			}
		}
	}
	fmt.Printf("found: merit %.3f\n", best.merit)
	return best.at
}
