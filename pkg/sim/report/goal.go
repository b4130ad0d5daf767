package report

import (
	"fmt"
	"slices"

	"github.com/headroom-autoscaler/headroom/pkg/sim/tune"
)

// goalRows says, for each goal that a run's Service has, which of the runs met it.
func (s *Simulation) goalRows() (rows [][]string) {
	for i := range s.Runs {
		own := s.Runs[i].Goal
		if !own.IsSet() || own.Latency && !s.timed() || slices.ContainsFunc(s.Runs[:i], func(r Run) bool { return r.Goal == own }) {
			continue
		}
		g, row := tune.Goal{Goal: own}, []string{fmt.Sprintf("Goal: %s %s %v", own.Measure(), own.Kind(), own.Limit)}
		for _, r := range s.Runs {
			if g.MetBy(r.Result) {
				row = append(row, "met")
			} else {
				row = append(row, "MISSED")
			}
		}
		if len(s.Runs) == 2 {
			row = append(row, "-")
		}
		rows = append(rows, row)
	}
	return rows
}
