package history

import (
	"fmt"
	"strings"
	"time"
)

// moves counts Headroom's changes of count.
func (h *History) moves() (ups, downs int) {
	for _, s := range h.Services {
		for m := range s.moves {
			if m.up() {
				ups++
			} else {
				downs++
			}
		}
	}
	return ups, downs
}

func (s *Service) counts() (n int) {
	for _, r := range s.Revisions {
		n += len(r.Counts)
	}
	return n
}

// LastWrite is the time of the last write, or Calm if that is later.
func (h *History) LastWrite() time.Duration {
	last := h.Calm
	for _, w := range h.Writes {
		last = max(last, w.At)
	}
	return last
}

// Summary says how much a run did.
func (h *History) Summary() string {
	var b strings.Builder
	ups, downs := h.moves()
	fmt.Fprintf(&b, "seed %d: %d faults in %s; Headroom scaled up %d times and down %d times; the last write came %s after the calm, and none for %s\n",
		h.Seed, len(h.Faults), h.Calm.Round(time.Second), ups, downs,
		(h.LastWrite() - h.Calm).Round(time.Second), (h.End - h.LastWrite()).Round(time.Second))
	fmt.Fprintf(&b, "  requests were excused for %.0f%% of the run: %s of %s\n",
		100*h.excusedTime().Seconds()/max(h.End.Seconds(), 1), h.excusedTime().Round(time.Second), h.End.Round(time.Second))
	fmt.Fprintf(&b, "  the stock autoscaler was restarted %d times\n", len(h.Restarts))
	for _, s := range h.Services {
		excused := 0
		for _, loss := range s.Lost {
			if h.excusedLoss(&s, loss) {
				excused++
			}
		}
		fmt.Fprintf(&b, "  %-12s %5d served (%d late), %d lost (%d excused), %d counts", s.Name, s.Served, len(s.Late), len(s.Lost), excused, s.counts())
		if len(s.Revisions) > 1 {
			fmt.Fprintf(&b, " of %d Revisions", len(s.Revisions))
		}
		if at, ok := s.supplied(); ok && at > h.Calm {
			fmt.Fprintf(&b, "; it had its pods %s after the calm", (at - h.Calm).Round(time.Second))
		}
		b.WriteString("\n")
	}
	return b.String()
}
