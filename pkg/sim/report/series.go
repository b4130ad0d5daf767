package report

import (
	"cmp"
	"slices"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// maxColumns bounds the size of a page, however long the run.
const maxColumns = 1800

// column is a stretch of a timeline: the highest of each count, so that no
// spike is lost, and the reason that held longest.
type column struct {
	Load    int32  `json:"load"`
	Waiting int32  `json:"waiting"`
	Desired int32  `json:"desired"`
	Ready   int32  `json:"ready"`
	Reason  string `json:"reason"`
	// Wait and Latency are in milliseconds.
	Wait    int32 `json:"wait"`
	Latency int32 `json:"latency"`
}

// share is how many seconds a reason decided the count.
type share struct {
	reason  string
	seconds int
}

type shares []share

func (s *shares) add(reason string) {
	i := slices.IndexFunc(*s, func(sh share) bool { return sh.reason == reason })
	if i < 0 {
		i, *s = len(*s), append(*s, share{reason: reason})
	}
	(*s)[i].seconds++
}

// longestFirst sorts s, and returns it.
func (s *shares) longestFirst() shares {
	slices.SortStableFunc(*s, func(a, b share) int { return cmp.Compare(b.seconds, a.seconds) })
	return *s
}

// condense joins each width seconds of a timeline into a column.
func condense(timeline *sim.Timeline, width int) ([]column, shares) {
	var columns []column
	var c column
	var all, local shares
	for t, row := range timeline.All() {
		c.Load, c.Waiting, c.Wait = max(c.Load, row.Load), max(c.Waiting, row.Waiting), max(c.Wait, row.WaitMillis)
		c.Desired, c.Ready, c.Latency = max(c.Desired, row.Desired), max(c.Ready, row.Ready), max(c.Latency, row.LatencyMillis)
		all.add(row.Reason)
		local.add(row.Reason)
		if (t+1)%width == 0 || t+1 == timeline.Len() {
			c.Reason = local.longestFirst()[0].reason
			columns, c, local = append(columns, c), column{}, local[:0]
		}
	}
	return columns, all.longestFirst()
}
