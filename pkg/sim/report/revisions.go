package report

import (
	"cmp"
	"fmt"
	"io"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// revisionFigures is the JSON of a sim.RevisionResult.
type revisionFigures struct {
	Name             string  `json:"name"`
	CreatedAtSeconds float64 `json:"createdAtSeconds"`
	// ReadyAtSeconds is absent for one that never became ready.
	ReadyAtSeconds *float64 `json:"readyAtSeconds,omitempty"`
	// MissedDeadlineAtSeconds is absent for one that kept its progress deadline.
	MissedDeadlineAtSeconds float64 `json:"missedDeadlineAtSeconds,omitempty"`
	TrafficPercent          int64   `json:"trafficPercent"`
	Desired                 int32   `json:"desired"`
	PodSeconds              float64 `json:"podSeconds"`
	Requests                int     `json:"requests"`
}

func revisionFiguresOf(r *sim.RevisionResult) revisionFigures {
	f := revisionFigures{
		Name: r.Name, CreatedAtSeconds: r.CreatedAt.Seconds(), TrafficPercent: r.Percent,
		Desired: r.Pods, PodSeconds: micros(r.PodSeconds), Requests: r.Requests, MissedDeadlineAtSeconds: micros(r.MissedAt.Seconds()),
	}
	if r.Ready {
		at := micros(r.ReadyAt.Seconds())
		f.ReadyAtSeconds = &at
	}
	return f
}

// writeRevisions tells how each Revision ended up, where there are several.
func (s *Simulation) writeRevisions(w io.Writer) error {
	if len(s.Runs[0].Revisions) < 2 {
		return nil
	}
	table := display.NewTable(w)
	fmt.Fprint(table, "\nAUTOSCALER\tREVISION\tREADY AFTER\tREQUESTS\tPOD-SECONDS\tTRAFFIC AT END\tPODS AT END\n")
	for _, run := range s.Runs {
		for i := range run.Revisions {
			r := &run.Revisions[i]
			fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%s\t%d%%\t%d\n",
				display.Printable(cmp.Or(run.Name, run.Autoscaler)), display.Printable(r.Name), readyAfter(r), r.Requests, whole(r.PodSeconds), r.Percent, r.Pods)
		}
	}
	return table.Flush()
}

func readyAfter(r *sim.RevisionResult) string {
	switch {
	case !r.Ready:
		return "never"
	case r.ReadyAt == 0:
		return "-"
	}
	return Seconds((r.ReadyAt - r.CreatedAt).Seconds())
}
