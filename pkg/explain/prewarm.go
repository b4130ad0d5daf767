package explain

import (
	"fmt"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/prewarm"
)

// The values of Prewarm.Expects.
const (
	expectsCall   = "call"
	expectsRush   = "rush"
	expectsReturn = "return"
)

// Prewarm is what a pre-warmed Revision's Service expects next. It is empty until there is a pattern.
type Prewarm struct {
	// Expects is a "call" or a "rush" at At, or the last caller's "return" by then.
	Expects string    `json:"expects,omitempty"`
	At      time.Time `json:"at,omitzero"`
	// Pods are asked for at Start, over all of the Service's Revisions.
	Pods          int32     `json:"pods,omitempty"`
	Start         time.Time `json:"start,omitzero"`
	PeriodSeconds float64   `json:"periodSeconds,omitempty"`
	// NoRoom is set if some of the pods were taken back, as the cluster had no room for them.
	NoRoom bool `json:"noRoom,omitempty"`
	// It has come Seen times, and failed to come Missed times.
	Seen   int32 `json:"seen,omitempty"`
	Missed int32 `json:"missed,omitempty"`
}

func (f *Facts) prewarm() *Prewarm {
	e := &f.Plan.Forecast.Next
	switch {
	case !f.Plan.Prewarmed():
		return nil
	case e.Pods == 0:
		return &Prewarm{}
	}
	wall := func(t time.Duration) time.Time { return f.Origin.Add(t).Round(time.Second).UTC() }
	return &Prewarm{
		Expects: map[prewarm.What]string{prewarm.Call: expectsCall, prewarm.Rush: expectsRush, prewarm.Return: expectsReturn}[e.What],
		At:      wall(e.At), Pods: e.Pods, Start: wall(e.Start), PeriodSeconds: e.Period.Round(time.Second).Seconds(), Seen: e.Seen, Missed: e.Missed,
		NoRoom: f.Plan.Cramped,
	}
}

func (p *page) expectation(w *Prewarm) string {
	record := fmt.Sprintf("the last %d", w.Seen)
	if w.Missed > 0 {
		record = fmt.Sprintf("%d of the last %d", w.Seen, w.Seen+w.Missed)
	}
	switch w.Expects {
	case "":
		return "no call or rush has come regularly so far"
	case expectsReturn:
		return fmt.Sprintf("expects another call by %s, going by %s pauses; a pod stays until then", p.clock(w.At), record)
	}
	pods, verb := display.Count(w.Pods, "pod"), "start"
	if w.Pods == 1 {
		pods, verb = "a pod", "starts"
	}
	text := fmt.Sprintf("expects a %s at %s, going by %s; ", w.Expects, p.clock(w.At), record)
	switch {
	case w.NoRoom:
		return text + "the cluster had no room for " + pods
	case w.Start.After(p.now):
		return fmt.Sprintf("%s%s %s at %s", text, pods, verb, p.clock(w.Start))
	}
	return fmt.Sprintf("%sit has wanted %s since %s", text, pods, p.clock(w.Start))
}
