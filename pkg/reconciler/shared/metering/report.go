package metering

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

// Window is a time before now. With a Step, it is divided.
type Window struct{ Since, Until, Step time.Duration }

// open returns a namespace's histories, and the part of a Window that they cover. The caller holds r.mu.
func (r *Recorder) open(namespace string, w Window) (histories map[usage.Account]*usage.History, from, to time.Duration) {
	now, since := r.now(), r.services.began
	if l := r.services.ledgers[namespace]; l != nil {
		histories, since = l.Histories, l.Since
	}
	to = now - w.Until
	return histories, min(max(now-w.Since, since, r.services.oldest), to), to
}

// Report returns a namespace's usage, of the Services that had any and are wanted, in no order.
func (r *Recorder) Report(namespace string, w Window, wanted func(service string) bool) usage.Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	histories, from, to := r.open(namespace, w)
	report := usage.Report{From: usage.Wall(from), To: usage.Wall(to), Rows: []usage.Row{}}
	for a, h := range histories {
		if !wanted(a.Service) {
			continue
		}
		all, found := h.Between(from, to)
		if !found {
			continue
		}
		row := usage.Row{Account: a, From: usage.Wall(all.From), To: usage.Wall(all.To)}
		if row.Fill(&all.Totals); w.Step > 0 {
			for _, step := range h.Steps(from, to, w.Step) {
				row.Steps = append(row.Steps, usage.StepOf(&step))
			}
		}
		report.Rows = append(report.Rows, row)
	}
	return report
}

// Subject is a Service to compare. Class is that of its autoscaler now, and Followed how long it is known to have been watched so.
type Subject struct {
	Service, Class string
	Followed       time.Duration
}

// Compare returns a Service's latest time under another autoscaler, or nil, and its time under Headroom. If
// Headroom does not scale it, that is the model of the same time. Each includes the time in which it slept.
func (r *Recorder) Compare(namespace string, s Subject, w Window) (before, after *usage.Row) {
	r.mu.Lock()
	defer r.mu.Unlock()
	histories, from, to := r.open(namespace, w)
	row := func(a usage.Account, began, ended time.Duration) *usage.Row {
		began = min(max(began, from), ended)
		row := &usage.Row{Account: a, From: usage.Wall(began), To: usage.Wall(ended)}
		if h := histories[a]; h != nil {
			all, _ := h.Between(began, ended)
			row.Fill(&all.Totals)
		}
		return row
	}

	present, began := usage.Account{Service: s.Service, Class: s.Class}, r.now()-s.Followed
	if h := histories[present]; h != nil {
		began = h.Began
	}
	if s.Class != annotation.Class {
		return row(present, began, to), row(usage.Account{Service: s.Service, Class: annotation.Class, Modelled: true}, began, to)
	}
	var latest time.Duration
	for a, h := range histories {
		if a.Service == s.Service && a.Class != annotation.Class && max(h.Began, from) < began && h.End() > latest {
			before, latest = row(a, h.Began, began), h.End()
		}
	}
	return before, row(present, began, to)
}
