package history

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// aftermath is how long Serving's own parts may take to get over a fault that harms requests.
const aftermath = 15 * time.Second

// requests blames Headroom for every loss that no fault of Kubernetes' or Serving's can explain.
func (c *checker) requests(s *Service) {
	for _, loss := range s.Lost {
		if !c.excusedLoss(s, loss) {
			c.report(Requests, loss.To, s.Name, "a request sent at %.1fs failed: %s", loss.From.Seconds(), loss.Error)
		}
	}
	// Watches back off for up to a minute after an outage of the API server, and no pod serves until they are back.
	for _, late := range s.Late {
		if !c.excused(s, late) {
			c.report(Requests, late.To, s.Name, "a request took %s", (late.To - late.From).Round(time.Second))
		}
	}
}

func (h *History) excusedLoss(s *Service, loss Loss) bool {
	// The KPA scales down while an activator hangs. When that resumes, it spends 20 s dialling a pod that has gone.
	if s.KPA && strings.Contains(loss.Error, "no route to host") {
		return h.excused(s, loss.Span)
	}
	return h.excused(s, Span{loss.To, loss.To})
}

func (h *History) excused(s *Service, span Span) bool {
	return slices.ContainsFunc(h.excuses(s.Direct), span.overlaps)
}

// ReachesRequests reports whether a fault may fail requests, which none of Headroom's own may.
func (h Harm) ReachesRequests() bool { return h == AnyRequest || h == ProxiedRequest }

// excuses returns the times when a request may fail. A direct one passes the activators by.
func (h *History) excuses(direct bool) []Span {
	var spans []Span
	for _, f := range h.Faults {
		if !h.Own && (f.Harm == AnyRequest || f.Harm == ProxiedRequest && !direct) {
			spans = append(spans, Span{f.From, f.To + aftermath})
		}
	}
	return spans
}

// excusedTime is for how much of the run some request was excused.
func (h *History) excusedTime() (total time.Duration) {
	spans := h.excuses(false)
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.From, b.From) })
	var counted time.Duration
	for _, span := range spans {
		if to := min(span.To, h.End); to > counted {
			total += to - max(span.From, counted)
			counted = to
		}
	}
	return total
}
