package override

import (
	"fmt"
	"strings"
)

// Conflict says how a Rule, which is part of the Effect, is overruled or
// overrules a floor. It is empty if neither is so.
func (e *Effect) Conflict(r *Rule, t Template) string {
	f := e.Force(t)
	_, ceiling := e.Bounds(t)
	switch {
	case e.StopBy != "" && r.Effect.StopBy == "":
		return fmt.Sprintf("override %s stops it", e.StopBy)
	case e.StopBy != "" && f.Asked.By != "" && f.Asked.Pods > 0:
		return fmt.Sprintf("Stop beats the floor of %d from %s", f.Asked.Pods, source(f.Asked))
	case e.StopBy != "":
		return ""
	case f.Floor < f.Asked.Pods && (r.Effect.Floor().Pods > f.Floor || f.Ceiling.By == r.Name):
		from := source(f.Ceiling)
		if f.Limited {
			from = "the cluster's max-scale-limit"
		}
		return fmt.Sprintf("the ceiling of %d from %s beats the floor of %d from %s", f.Ceiling.Pods, from, f.Asked.Pods, source(f.Asked))
	case f.Limited && ceiling.By == r.Name:
		return fmt.Sprintf("the cluster's max-scale-limit of %d beats the ceiling of %d", t.Limit, ceiling.Pods)
	}
	return ""
}

func source(b Bound) string {
	if b.By == "" {
		return "the template"
	}
	return "override " + b.By
}

// Looser says which of a template's bounds are tighter than those of a Rule with a
// selector, and what became of them. It is empty if none is: whoever picks
// Services by label has not looked at each.
func (e *Effect) Looser(r *Rule, t Template) string {
	if r.Selector == nil {
		return ""
	}
	var said []string
	floor, ceiling := e.Bounds(t)
	if r.Effect.AtLeast.By != "" && floor.By == "" && e.AtLeast.Pods < t.Min {
		said = append(said, fmt.Sprintf("the template's floor of %d stays", t.Min))
	}
	if r.Effect.AtMost.By != "" && ceiling.By == "" && e.AtMost.Pods > t.Max {
		said = append(said, fmt.Sprintf("the template's ceiling of %d stays", t.Max))
	}
	if r.Effect.Min.By != "" && floor.Pods < t.Min {
		said = append(said, fmt.Sprintf("the template's floor of %d falls to %d", t.Min, floor.Pods))
	}
	if r.Effect.Max.By != "" && t.Max > 0 && ceiling.Pods > t.Max {
		said = append(said, fmt.Sprintf("the template's ceiling of %d rises to %d", t.Max, ceiling.Pods))
	}
	return strings.Join(said, ", and ")
}
