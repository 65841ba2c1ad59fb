package stack

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
)

// A chain is a service's rules of one type, in the order that libpam runs them.
type chain []Rule

func chainOf(rules []Rule, kind string) chain {
	return slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return r.Type != kind && r.Type != "@include" })
}

// toEnd is the jump of a rule that ends its stack.
const toEnd = math.MaxInt

// jumpOnSuccess returns how many rules are left out after this one succeeds.
func (r Rule) jumpOnSuccess() int {
	action := regexp.MustCompile(`\bsuccess=(\w+)`).FindStringSubmatch(r.Control)
	if r.Control == "sufficient" || action != nil && action[1] == "done" {
		return toEnd
	}
	if action == nil {
		return 0
	}
	n, _ := strconv.Atoi(action[1]) // any other action goes on to the next rule
	return n
}

// after returns the index of the rule that runs when rule i jumps over n. No jump leaves a substack.
func (c chain) after(i, n int) int {
	next := i + 1
	for ; next < len(c) && c[next].Depth >= c[i].Depth; next++ {
		if c[next].Depth == c[i].Depth {
			if n == 0 {
				break
			}
			n--
		}
	}
	return next
}

// SameJumps returns an error if adding or removing keyprint's lines has moved
// the target of another rule's jump, which counts lines.
func SameJumps(before, after []Rule) error {
	for _, kind := range []string{"auth", "password"} {
		was, is := chainOf(before, kind).jumps(), chainOf(after, kind).jumps()
		for i := range min(len(was), len(is)) {
			if was[i].to != is[i].to {
				return fmt.Errorf("%s: its jump counts lines, and would land elsewhere", was[i].from.place())
			}
		}
	}
	return nil
}

type jump struct {
	from Rule
	// to counts only rules that are not keyprint's.
	to int
}

func (c chain) jumps() (jumps []jump) {
	for i, r := range c {
		if r.Ours() {
			continue
		}
		for _, count := range regexp.MustCompile(`=(\d+)`).FindAllStringSubmatch(r.Control, -1) {
			n, _ := strconv.Atoi(count[1]) // too large a number is a jump off the end
			passed := slices.Clone(c[:c.after(i, n)])
			jumps = append(jumps, jump{r, len(slices.DeleteFunc(passed, Rule.Ours))})
		}
	}
	return jumps
}
