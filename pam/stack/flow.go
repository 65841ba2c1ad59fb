package stack

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A chain is a service's rules of one type, in the order that libpam runs them.
type chain []Rule

func chainOf(rules []Rule, kind string) chain {
	return slices.DeleteFunc(slices.Clone(rules), func(r Rule) bool { return r.Type != kind && r.Type != "@include" })
}

// toEnd is the jump of a rule that ends its stack.
const toEnd = math.MaxInt

// actions returns the control's pairs of a result and an action, as pam.conf(5) spells its keywords out.
func (r Rule) actions() [][]string {
	control := strings.Trim(r.Control, "[]")
	control = cmp.Or(map[string]string{
		"required": "success=ok default=bad", "requisite": "success=ok default=die",
		"sufficient": "success=done default=ignore", "optional": "success=ok default=ignore",
	}[control], control)
	return regexp.MustCompile(`(\w+)\s*=\s*(\w+)`).FindAllStringSubmatch(control, -1)
}

// on returns what libpam does with a result of this rule's. One that the control leaves out fails the stack.
func (r Rule) on(result string) (action string) {
	for _, pair := range r.actions() {
		if pair[1] == result || pair[1] == "default" && action == "" {
			action = pair[2]
		}
	}
	return cmp.Or(action, "bad")
}

// overlooks reports whether the stack can still succeed after that result, which is not success.
func (r Rule) overlooks(result string) bool {
	n, _ := strconv.Atoi(r.on(result)) // "ok" and "done" make the result the stack's own
	return n > 0 || r.on(result) == "ignore" || r.on(result) == "reset"
}

// jumpOnSuccess returns how many rules are left out after this one succeeds.
func (r Rule) jumpOnSuccess() int {
	if r.on("success") == "done" {
		return toEnd
	}
	n, _ := strconv.Atoi(r.on("success")) // any other action goes on to the next rule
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
		for _, pair := range r.actions() {
			n, _ := strconv.Atoi(pair[2]) // too large a number is a jump off the end
			if n == 0 {
				continue
			}
			passed := slices.Clone(c[:c.after(i, n)])
			jumps = append(jumps, jump{r, len(slices.DeleteFunc(passed, Rule.Ours))})
		}
	}
	return jumps
}
