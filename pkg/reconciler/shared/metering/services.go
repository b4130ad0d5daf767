package metering

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

const (
	// maxPeriods bounds the histories of all Services together, to about 50 MB.
	// Beyond it, the oldest data of every Service goes.
	maxPeriods = 1 << 18
	// accountPeriods is an account's own size, in periods.
	accountPeriods = 2
	compactEvery   = time.Minute
)

// services is every account's history, by namespace.
type services struct {
	ledgers map[string]*ledger
	limit   int
	// began is when this process began to count, and oldest the time before which data may have been dropped.
	began, oldest, compactedAt time.Duration
}

// ledger is one namespace's histories.
type ledger struct {
	usage.Archive
	// changedAt is the time of the oldest usage that this process has yet to store; 0 is none.
	changedAt time.Duration
	// owed is set if it has led the namespace since then.
	owed bool
}

// entry is what goes with a sample's Totals.
type entry struct {
	from, to time.Duration
	// followed is for how long its Revision has been watched under this autoscaler.
	followed time.Duration
	rule     string
	leads    bool
}

func newServices(limit int, now time.Duration) services {
	return services{ledgers: map[string]*ledger{}, limit: limit, began: now}
}

func (s *services) ledger(namespace string) *ledger {
	if s.ledgers[namespace] == nil {
		s.ledgers[namespace] = &ledger{Archive: usage.Archive{Since: s.began, Histories: map[usage.Account]*usage.History{}}}
	}
	return s.ledgers[namespace]
}

func (s *services) add(namespace string, a usage.Account, e entry, used *usage.Totals) {
	if *used == (usage.Totals{}) {
		return
	}
	l, watched := s.ledger(namespace), min(e.to-e.followed, e.from)
	h := l.Histories[a]
	if h == nil {
		h = &usage.History{Began: watched}
		l.Histories[a] = h
	} else if watched > h.End() && l.movedSince(a, h.End()) {
		h.Began = watched
	}
	h.Add(e.from, e.to, used, e.rule)
	if l.owed = l.owed || e.leads; l.changedAt == 0 {
		l.changedAt = e.to
	}
}

// movedSince reports whether another autoscaler has had an account's Service after a time.
func (l *ledger) movedSince(a usage.Account, t time.Duration) bool {
	for other, h := range l.Histories {
		if other.Service == a.Service && other.Class != a.Class && !other.Modelled && h.End() > t {
			return true
		}
	}
	return false
}

// adopt takes in what another process has stored.
func (s *services) adopt(namespace string, stored *usage.Archive) {
	l := s.ledger(namespace)
	l.Since = min(l.Since, stored.Since)
	for a, theirs := range stored.Histories {
		if l.Histories[a] == nil {
			l.Histories[a] = &usage.History{}
		}
		l.Histories[a].Adopt(theirs)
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
	for namespace, l := range s.ledgers {
		for a, h := range l.Histories {
			if h.Compact(now, s.oldest); h.Len() == 0 {
				delete(l.Histories, a)
			} else {
				periods += h.Len() + accountPeriods
			}
		}
		if len(l.Histories) == 0 {
			delete(s.ledgers, namespace)
		}
	}
	return periods
}
