package override

import (
	"cmp"
	"fmt"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Bound is a number of pods, and the override that set it.
type Bound struct {
	Pods int32
	// By is empty where no override did.
	By string
}

// Effect is what overrides do to one Revision. The zero value is nothing.
type Effect struct {
	// Min and Max replace the template's values.
	Min, Max Bound
	// Early is a floor that has opened ahead of its window. It only ever raises.
	Early Bound
	// Room lifts the template's ceiling for an Early floor whose own override
	// is about to replace that ceiling.
	Room Bound

	Buffer                     rules.Buffer
	BufferBy, FreezeBy, StopBy string
}

// merge adds another open override. Of equals, the first stays.
func (e *Effect) merge(o *Effect) {
	e.Min, e.Early, e.Room = higher(e.Min, o.Min), higher(e.Early, o.Early), higher(e.Room, o.Room)
	if o.Max.By != "" && (e.Max.By == "" || o.Max.Pods < e.Max.Pods) {
		e.Max = o.Max
	}
	if e.BufferBy == "" || o.Buffer.Pods > e.Buffer.Pods || o.Buffer.Percent > e.Buffer.Percent {
		e.BufferBy = o.BufferBy
	}
	e.Buffer.Pods, e.Buffer.Percent = max(e.Buffer.Pods, o.Buffer.Pods), max(e.Buffer.Percent, o.Buffer.Percent)
	e.FreezeBy, e.StopBy = cmp.Or(e.FreezeBy, o.FreezeBy), cmp.Or(e.StopBy, o.StopBy)
}

func higher(a, b Bound) Bound {
	if b.By != "" && (a.By == "" || b.Pods > a.Pods) {
		return b
	}
	return a
}

// early is the part of an Effect that applies during its lead.
func (e *Effect) early() *Effect {
	if e.Max.By != "" {
		return &Effect{Early: e.Min, Room: e.Min}
	}
	return &Effect{Early: e.Min}
}

// Template is a Revision's own min-scale and max-scale, and the cluster's
// max-scale-limit. Each is 0 for none.
type Template struct{ Min, Max, Limit int32 }

// Bounds returns the min-scale and max-scale that take the place of the
// template's. Neither Stop nor the cluster's limit is in them.
func (e *Effect) Bounds(t Template) (floor, ceiling Bound) {
	floor, ceiling = Bound{Pods: t.Min}, Bound{Pods: t.Max}
	if e.Min.By != "" {
		floor = e.Min
	}
	if e.Early.Pods > floor.Pods {
		floor = e.Early
	}
	if e.Max.By != "" {
		ceiling = e.Max
	} else if t.Max > 0 && e.Room.Pods > t.Max {
		ceiling = e.Room
	}
	return floor, ceiling
}

// Apply puts the Effect into a Revision's policy. The sizing is not its
// business, so an override's buffer leaves the target utilization alone.
func (e *Effect) Apply(p *rules.Policy) {
	floor, ceiling := e.Bounds(Template{Min: p.Min, Max: p.Max})
	p.Min, p.Max = floor.Pods, ceiling.Pods
	if e.BufferBy != "" {
		p.Buffer.Pods, p.Buffer.Percent = e.Buffer.Pods, e.Buffer.Percent
	}
	p.By = rules.Overrides{Min: floor.By, Max: ceiling.By, Buffer: e.BufferBy, Freeze: e.FreezeBy, Stop: e.StopBy}
}

// Force is the bounds that hold on a Revision once the rules have settled their order.
type Force struct {
	// Asked is the floor before any ceiling cut it, and Floor after.
	Asked Bound
	Floor int32
	// Ceiling counts only if Capped is set.
	Ceiling Bound
	Capped  bool
	// Limited is set where Ceiling is the cluster's limit.
	Limited bool
}

// Force settles the bounds.
func (e *Effect) Force(t Template) Force {
	p := rules.Policy{Min: t.Min, Max: t.Max, Limit: t.Limit}
	e.Apply(&p)
	ceiling := p.Ceiling()
	f := Force{Asked: Bound{p.Min, p.By.Min}, Floor: min(p.Min, ceiling.Pods), Limited: ceiling.Reason == rules.ByMaxScaleLimit}
	if ceiling.Reason != "" {
		f.Ceiling, f.Capped = Bound{ceiling.Pods, ceiling.By}, true
	}
	return f
}

// Conflict says how a Rule, which is part of the Effect, is overruled or
// overrules a floor. It is empty if neither is so.
func (e *Effect) Conflict(r *Rule, t Template) string {
	f := e.Force(t)
	switch {
	case e.StopBy != "" && r.Effect.StopBy == "":
		return fmt.Sprintf("override %s stops it", e.StopBy)
	case e.StopBy != "" && f.Asked.By != "" && f.Asked.Pods > 0:
		return fmt.Sprintf("Stop beats the floor of %d from %s", f.Asked.Pods, source(f.Asked))
	case e.StopBy != "":
		return ""
	case f.Floor < f.Asked.Pods && (r.Effect.Min.Pods > f.Floor || f.Ceiling.By == r.Name):
		from := source(f.Ceiling)
		if f.Limited {
			from = "the cluster's max-scale-limit"
		}
		return fmt.Sprintf("the ceiling of %d from %s beats the floor of %d from %s", f.Ceiling.Pods, from, f.Asked.Pods, source(f.Asked))
	case f.Limited && e.Max.By == r.Name:
		return fmt.Sprintf("the cluster's max-scale-limit of %d beats the ceiling of %d", t.Limit, e.Max.Pods)
	}
	return ""
}

func source(b Bound) string {
	if b.By == "" {
		return "the template"
	}
	return "override " + b.By
}
