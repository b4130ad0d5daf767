package history

import (
	"fmt"
	"slices"
	"time"
)

const (
	// fresh is how long a report stands for the load.
	fresh = 4 * time.Second
	// sustained is how long a load must have lasted for any fresh data to show it.
	sustained = fresh + 2*time.Second
	// inTransit is how long a write may take to reach the API server. A successor knows only when it was sent.
	inTransit = 500 * time.Millisecond
	// aftermath is how long Serving's own parts may take to get over a foreign fault.
	aftermath = 15 * time.Second
)

// Property names what a Violation breaks.
type Property string

// The properties that Check checks.
const (
	Bounds    Property = "bounds"
	Velocity  Property = "velocity"
	FreshData Property = "fresh data"
	Requests  Property = "requests"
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
		c.bounds(s)
		c.requests(s)
		for move := 1; move < len(s.Counts) && !s.KPA; move++ {
			c.velocity(s, move)
			c.freshData(s, move)
		}
	}
	c.quiet()
	return c.found
}

func (c *checker) evidence() {
	if len(c.Faults) == 0 {
		c.report(Evidence, 0, "the run", "it has no fault")
	}
	if ups, downs := c.moves(); ups == 0 || downs == 0 {
		c.report(Evidence, 0, "the run", "Headroom scaled up %d times and down %d times", ups, downs)
	}
	for _, s := range c.Services {
		if s.Served == 0 || len(s.Counts) == 0 {
			c.report(Evidence, 0, s.Name, "it has %d requests served and %d counts", s.Served, len(s.Counts))
		}
	}
}

func (c *checker) bounds(s *Service) {
	for _, count := range s.Counts {
		if n := count.Replicas; n < s.Min || s.Max > 0 && n > s.Max {
			c.report(Bounds, count.To, s.Name, "%d pods, outside %d to %d", n, s.Min, s.Max)
		}
	}
}

func (c *checker) velocity(s *Service, move int) {
	from, to := s.Counts[move-1].Replicas, s.Counts[move]
	rule, sign := s.Up, 1
	if to.Replicas < from {
		rule, sign = s.Down, -1
	}
	if rule.Period == 0 || s.exempt(from, to.Replicas) {
		return
	}
	// Times are not known exactly, so any count that may have been in force a period earlier will do.
	bases := s.during(Span{to.From - rule.Period - inTransit, to.To - rule.Period + inTransit}, move)
	if !slices.ContainsFunc(bases, func(base int) bool { return sign*(to.Replicas-base) <= rule.change(base) }) {
		c.report(Velocity, to.To, s.Name, "from %d to %d pods, with %v %s earlier", from, to.Replicas, bases, rule.Period)
	}
}

// exempt reports whether a bound or waking forces a move. activation-scale is a floor that comes and goes with
// demand, so the steps up to it and from it to zero are a bound's.
func (s *Service) exempt(from, to int) bool {
	if to > from {
		return to <= max(s.Min, s.Activation, 1)
	}
	return to == s.Max || to == 0 && from == s.Activation
}

// during returns those of the first n counts that may have been in force at some time in a span.
func (s *Service) during(span Span, n int) []int {
	var counts []int
	for i, count := range s.Counts[:n] {
		if (i == 0 || count.From <= span.To) && s.Counts[i+1].To >= span.From {
			counts = append(counts, count.Replicas)
		}
	}
	return counts
}

// freshData finds a scale-down that was made blind: while reports were cut off, or to fewer pods than the
// callers of that moment were filling, which no fresh report could have allowed.
func (c *checker) freshData(s *Service, move int) {
	from, to := s.Counts[move-1].Replicas, s.Counts[move]
	if to.Replicas > from || s.Max > 0 && to.Replicas >= s.Max {
		return
	}
	for _, f := range c.Faults {
		if f.Blind != nil && to.From > f.Blind.From+fresh && to.To < f.Blind.To {
			c.report(FreshData, to.To, s.Name, "from %d to %d pods during %q", from, to.Replicas, f.Name)
		}
	}
	if callers := s.leastCallers(Span{to.From - sustained, to.To}); to.Replicas*s.Capacity < callers {
		c.report(FreshData, to.To, s.Name, "from %d to %d pods of %d slots, under %d callers", from, to.Replicas, s.Capacity, callers)
	}
}

func (s *Service) leastCallers(span Span) int {
	least := 0
	for _, level := range s.Levels {
		if level.At <= span.From {
			least = level.Callers
		} else if level.At <= span.To {
			least = min(least, level.Callers)
		}
	}
	return least
}

// requests blames Headroom for every loss that no foreign fault can explain, with or without a fault of its own.
func (c *checker) requests(s *Service) {
	for _, loss := range s.Lost {
		if !c.excused(loss) {
			c.report(Requests, loss.To, s.Name, "a request sent at %.1fs failed: %s", loss.From.Seconds(), loss.Error)
		}
	}
	// Watches back off for up to a minute after an outage of the API server, and no pod serves until they are back.
	for _, late := range s.Late {
		if !slices.ContainsFunc(c.Faults, func(f Fault) bool { return f.Foreign && late.overlaps(Span{f.From, f.To + aftermath}) }) {
			c.report(Requests, late.To, s.Name, "a request took %s", (late.To - late.From).Round(time.Second))
		}
	}
}

func (h *History) excused(loss Loss) bool {
	return slices.ContainsFunc(h.Faults, func(f Fault) bool {
		return f.Foreign && Span{f.From, f.To + aftermath}.overlaps(Span{loss.To, loss.To})
	})
}

// quiet also wants the right counts at the end, because a dead controller writes nothing either.
func (c *checker) quiet() {
	since := c.End - c.Quiet
	if since < c.Calm {
		c.report(Evidence, c.End, "the run", "it ended %s after the calm, want %s or more", c.End-c.Calm, c.Quiet)
	}
	for _, w := range c.Writes {
		if w.At > since {
			c.report(Quiet, w.At, w.Object, "written %s after the calm", (w.At - c.Calm).Round(time.Second))
		}
	}
	for _, s := range c.Services {
		if n := len(s.Counts); n > 0 && !s.KPA && s.Counts[n-1].Replicas != s.Rest {
			c.report(Quiet, c.End, s.Name, "it rests at %d pods, want %d", s.Counts[n-1].Replicas, s.Rest)
		}
	}
}
