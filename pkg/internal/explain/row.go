package explain

import (
	"cmp"
	"fmt"

	"github.com/headroom-autoscaler/headroom/pkg/internal/display"
)

// Columns heads the one-line view of a Revision.
var Columns = []string{"REVISION", "MODE", "LOAD", "DEMAND", "DESIRED", "REQUESTED", "READY", "BOUNDS", "RULE", "PROBLEM"}

// Row returns a cell for each of Columns.
func (r *Revision) Row() []string {
	load, demand, desired, bounds, rule, problem := "-", "-", "-", "-", cmp.Or(r.Rule, "-"), "-"
	if d := r.Decision; d != nil {
		load, demand, desired = number(d.Load), fmt.Sprint(d.Demand), fmt.Sprint(d.Desired)
		if bounds = fmt.Sprintf("%d..", d.Floor); d.Ceiling != nil {
			bounds += fmt.Sprint(*d.Ceiling)
		}
		if d.By != "" {
			rule += "/" + d.By
		}
	}
	if len(r.Problems) > 0 {
		problem = r.Problems[0].Reason
	}
	cells := []string{r.Name, string(r.Mode), load, demand, desired, fmt.Sprint(r.Pods.Requested), fmt.Sprint(r.Pods.Ready), bounds, rule, problem}
	for i, cell := range cells {
		cells[i] = display.Printable(cell)
	}
	return cells
}
