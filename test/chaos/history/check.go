package history

import (
	"fmt"
	"slices"
	"time"
)

// Property names what a Violation breaks.
type Property string

// The properties that Check checks.
const (
	Bounds    Property = "bounds"
	Velocity  Property = "velocity"
	FreshData Property = "fresh data"
	Requests  Property = "requests"
	Recovery  Property = "recovery"
	Idle      Property = "idle"
	Restarts  Property = "restarts"
	Quiet     Property = "quiet"
	// Evidence is broken by a History with too little in it to show the others.
	Evidence Property = "evidence"
)

// Violation is one thing that must not have happened.
type Violation struct {
	Property Property
	At       time.Duration
	Subject  string
	Detail   string
}

func (v Violation) String() string {
	return fmt.Sprintf("%s: %s at %.1fs: %s", v.Property, v.Subject, v.At.Seconds(), v.Detail)
}

type checker struct {
	*History
	found []Violation
}

func (c *checker) report(p Property, at time.Duration, subject, format string, args ...any) {
	c.found = append(c.found, Violation{p, at, subject, fmt.Sprintf(format, args...)})
}

// Check returns every Violation in h.
func Check(h *History) []Violation {
	c := &checker{History: h}
	c.evidence()
	for i := range h.Services {
		s := &h.Services[i]
		c.requests(s)
		c.recovery(s)
		c.rest(s)
		c.bounds(s)
		for m := range s.moves {
			c.velocity(s, m)
			c.freshData(s, m)
		}
	}
	c.restarts()
	c.quiet()
	return c.found
}

func (c *checker) evidence() {
	if len(c.Faults) == 0 {
		c.report(Evidence, 0, "the run", "it has no fault")
	}
	for _, f := range c.Faults {
		if c.Own && f.Harm.ReachesRequests() {
			c.report(Evidence, f.From, "the run", "%q is no fault of Headroom's own", f.Name)
		}
	}
	if ups, downs := c.moves(); ups == 0 || downs == 0 {
		c.report(Evidence, 0, "the run", "Headroom scaled up %d times and down %d times", ups, downs)
	}
	for _, s := range c.Services {
		called := slices.ContainsFunc(s.Levels, func(l Level) bool { return l.Callers > 0 })
		if s.Served == 0 && called || s.counts() == 0 {
			c.report(Evidence, 0, s.Name, "it has %d requests served and %d counts", s.Served, s.counts())
		}
	}
}
