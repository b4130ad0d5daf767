package metering

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

const (
	// maxPeriods bounds the histories of all Services together, to about 38 MB.
	// Beyond it, the oldest data of every Service goes.
	maxPeriods = 1 << 18
	// accountPeriods is an account's own size, in periods.
	accountPeriods = 2
	compactEvery   = time.Minute
)

// account names a Service's usage under one autoscaler. It outlives the Revisions, and the Service.
type account struct {
	service, class string
	modelled       bool
}

// services is every account's history, by namespace.
type services struct {
	histories map[string]map[account]*usage.History
	limit     int
	// oldest is the time before which data may have been dropped.
	oldest, compactedAt time.Duration
}

func newServices(limit int) services {
	return services{histories: map[string]map[account]*usage.History{}, limit: limit}
}

func (s *services) add(namespace string, a account, from, to time.Duration, used *usage.Totals) {
	if *used == (usage.Totals{}) {
		return
	}
	if s.histories[namespace] == nil {
		s.histories[namespace] = map[account]*usage.History{}
	}
	if s.histories[namespace][a] == nil {
		s.histories[namespace][a] = &usage.History{}
	}
	s.histories[namespace][a].Add(from, to, used)
}

func (s *services) drop(namespace string, accounts ...account) {
	for _, a := range accounts {
		delete(s.histories[namespace], a)
	}
	if len(s.histories[namespace]) == 0 {
		delete(s.histories, namespace)
	}
}

func (s *services) compact(now time.Duration) {
	if now-s.compactedAt < compactEvery {
		return
	}
	s.compactedAt, s.oldest = now, max(s.oldest, now-usage.Retention)
	for s.trim(now) > s.limit {
		s.oldest += max((now-s.oldest)/8, time.Second)
	}
}

// trim drops what is older than s.oldest, and returns the size of the rest.
func (s *services) trim(now time.Duration) (periods int) {
	for namespace, accounts := range s.histories {
		for a, h := range accounts {
			if h.Compact(now, s.oldest); h.Len() == 0 {
				s.drop(namespace, a)
			} else {
				periods += h.Len() + accountPeriods
			}
		}
	}
	return periods
}

// Report returns a namespace's usage in the last stretch of time, of the Services that had any, in no order.
func (r *Recorder) Report(namespace string, last time.Duration) usage.Report {
	r.mu.Lock()
	defer r.mu.Unlock()
	wall := time.Now()
	now := wall.Sub(r.origin)
	at := func(t time.Duration) time.Time { return wall.Add(t - now).UTC().Truncate(time.Millisecond) }

	since := max(now-last, r.services.oldest)
	report := usage.Report{From: at(since)}
	for a, h := range r.services.histories[namespace] {
		if totals, first, found := h.Since(since); found {
			row := usage.Row{Service: a.service, Class: a.class, Modelled: a.modelled, From: at(first)}
			row.Fill(&totals)
			report.Rows = append(report.Rows, row)
		}
	}
	return report
}
