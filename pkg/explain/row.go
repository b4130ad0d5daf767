package explain

import (
	"fmt"
	"slices"
	"strings"
)

// Columns heads the one-line view of a Revision.
var Columns = []string{"REVISION", "MODE", "LOAD", "DEMAND", "DESIRED", "REQUESTED", "READY", "BOUNDS", "RULE", "PROBLEM"}

// Row returns a cell for each of Columns, empty where there is nothing to say.
func (r *Revision) Row() []string {
	var load, demand, desired, bounds string
	rule := r.Rule
	if d := r.Decision; d != nil {
		load, demand, desired = number(d.Load), fmt.Sprint(d.Demand), fmt.Sprint(d.Desired)
		if bounds = fmt.Sprintf("%d..", d.Floor); d.Ceiling != nil {
			bounds = fmt.Sprintf("%d..%d", min(d.Floor, *d.Ceiling), *d.Ceiling) // A ceiling overrules a floor.
		}
		if d.By != "" {
			rule += "/" + d.By
		}
	}
	var reasons []string
	for _, p := range r.Problems {
		reasons = append(reasons, p.Reason)
	}
	problem := strings.Join(slices.Compact(reasons), ",")
	return []string{r.Name, string(r.Mode), load, demand, desired, fmt.Sprint(r.Pods.Requested), fmt.Sprint(r.Pods.Ready), bounds, rule, problem}
}
