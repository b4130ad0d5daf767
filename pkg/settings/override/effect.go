package override

import (
	"cmp"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Bound is a number of pods, and the override that set it.
type Bound struct {
	Pods int32
	// By is empty where no override did.
	By string
}

// Spare is a buffer, and the override that set it.
type Spare struct {
	Pods, Percent int32
	By            string
}

// Effect is what overrides do to one Revision. The zero value is nothing.
type Effect struct {
	// Min, Max and Buffer replace the template's values.
	Min, Max Bound
	Buffer   Spare
	// AtLeast, AtMost and Reserve then tighten them. They are a selector's, and
	// AtLeast is also any floor that has opened ahead of its window.
	AtLeast, AtMost Bound
	Reserve         Spare
	// Room lifts the template's ceiling for an early floor whose own override
	// is about to replace that ceiling.
	Room Bound
	// Coming is a floor that is about to open. It keeps pods, and starts none.
	Coming Bound

	FreezeBy, StopBy string
}

// merge adds another open override. Of equals, the first stays.
func (e *Effect) merge(o *Effect) {
	e.Min, e.AtLeast, e.Room = higher(e.Min, o.Min), higher(e.AtLeast, o.AtLeast), higher(e.Room, o.Room)
	e.Coming = higher(e.Coming, o.Coming)
	e.Max, e.AtMost = lower(e.Max, o.Max), lower(e.AtMost, o.AtMost)
	e.Buffer, e.Reserve = larger(e.Buffer, o.Buffer), larger(e.Reserve, o.Reserve)
	e.FreezeBy, e.StopBy = cmp.Or(e.FreezeBy, o.FreezeBy), cmp.Or(e.StopBy, o.StopBy)
}

// Floor is the highest floor in an Effect, whether it replaces or tightens.
func (e *Effect) Floor() Bound { return higher(e.Min, e.AtLeast) }

func (e *Effect) ceiling() Bound { return lower(e.Max, e.AtMost) }

func higher(a, b Bound) Bound {
	if b.By != "" && (a.By == "" || b.Pods > a.Pods) {
		return b
	}
	return a
}

func lower(a, b Bound) Bound {
	if b.By != "" && (a.By == "" || b.Pods < a.Pods) {
		return b
	}
	return a
}

// larger takes the larger of each part.
func larger(a, b Spare) Spare {
	if a.By == "" || b.Pods > a.Pods || b.Percent > a.Percent {
		a.By = b.By
	}
	return Spare{max(a.Pods, b.Pods), max(a.Percent, b.Percent), a.By}
}

// tightening is an Effect that loosens nothing.
func (e *Effect) tightening() Effect {
	return Effect{AtLeast: e.Min, AtMost: e.Max, Reserve: e.Buffer, FreezeBy: e.FreezeBy, StopBy: e.StopBy}
}

// early is the part of an Effect that applies during its lead.
func (e *Effect) early() *Effect {
	if e.Max.By != "" {
		return &Effect{AtLeast: e.Min, Room: e.Min}
	}
	return &Effect{AtLeast: e.Floor()}
}

// Template is a Revision's own min-scale and max-scale, and the cluster's
// max-scale-limit. Each is 0 for none.
type Template struct{ Min, Max, Limit int32 }

// Part is a Revision's part of a Template whose bounds are the whole Service's.
func (t Template) Part(route *rollout.Route, revision string) Template {
	p := rules.Policy{Min: t.Min, Max: t.Max}
	route.Divide(revision, &p)
	return Template{p.Min, p.Max, t.Limit}
}

// Bounds returns the min-scale and max-scale that take the place of the
// template's. Neither Stop nor the cluster's limit is in them.
func (e *Effect) Bounds(t Template) (floor, ceiling Bound) {
	floor, ceiling = Bound{Pods: t.Min}, Bound{Pods: t.Max}
	if e.Min.By != "" {
		floor = e.Min
	}
	if e.AtLeast.Pods > floor.Pods {
		floor = e.AtLeast
	}
	if e.Max.By != "" {
		ceiling = e.Max
	} else if t.Max > 0 && e.Room.Pods > t.Max {
		ceiling = e.Room
	}
	if e.AtMost.By != "" && (ceiling.Pods == 0 || e.AtMost.Pods < ceiling.Pods) {
		ceiling = e.AtMost
	}
	return floor, ceiling
}

// Apply puts the Effect into a Revision's policy. The sizing is not its
// business, so an override's buffer leaves the target utilization alone.
func (e *Effect) Apply(p *rules.Policy) {
	floor, ceiling := e.Bounds(Template{Min: p.Min, Max: p.Max})
	p.Min, p.Max, p.Coming = floor.Pods, ceiling.Pods, e.Coming.Pods
	buffer := cmp.Or(e.Buffer, Spare{Pods: p.Buffer.Pods, Percent: p.Buffer.Percent})
	if e.Reserve.Pods > buffer.Pods || e.Reserve.Percent > buffer.Percent {
		buffer = larger(buffer, e.Reserve)
	}
	p.Buffer.Pods, p.Buffer.Percent = buffer.Pods, buffer.Percent
	p.By = rules.Overrides{Min: floor.By, Max: ceiling.By, Buffer: buffer.By, Freeze: e.FreezeBy, Stop: e.StopBy}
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
