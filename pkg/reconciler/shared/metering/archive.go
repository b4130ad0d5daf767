package metering

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

// These are what a Store asks of its Recorder.

func (r *Recorder) adopt(namespace string, stored *usage.Archive) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.services.adopt(namespace, stored)
}

// due drops the usage of namespaces that have gone. It returns those that this process leads, and
// whose usage has waited long enough, or which are among those stored and have none left.
func (r *Recorder) due(stored []string, exists func(namespace string) bool) (namespaces []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.now()
	r.services.compact(now)
	for namespace, l := range r.services.ledgers {
		if !exists(namespace) {
			delete(r.services.ledgers, namespace)
		} else if l.changedAt > 0 && r.sources.Leads(namespace) {
			if l.owed = true; now-l.changedAt >= storeEvery-checkEvery {
				namespaces = append(namespaces, namespace)
			}
		}
	}
	return append(namespaces, slices.DeleteFunc(stored, func(namespace string) bool {
		return r.services.ledgers[namespace] != nil || !r.sources.Leads(namespace)
	})...)
}

// owed does not ask who leads: a process that is stopping has given its leases up.
func (r *Recorder) owed() (namespaces []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for namespace, l := range r.services.ledgers {
		if l.owed {
			namespaces = append(namespaces, namespace)
		}
	}
	return namespaces
}

// pack returns a namespace's usage so far, with whole accounts in each part.
func (r *Recorder) pack(namespace string) (parts [][]byte, asOf time.Duration, err error) {
	var archives []usage.Archive
	r.mu.Lock()
	if l, room := r.services.ledgers[namespace], 0; l != nil {
		for _, a := range slices.SortedFunc(maps.Keys(l.Histories), func(a, b usage.Account) int { return cmp.Compare(a.Service, b.Service) }) {
			if room <= 0 {
				archives, room = append(archives, usage.Archive{Since: l.Since, Histories: map[usage.Account]*usage.History{}}), partPeriods
			}
			copied := &usage.History{}
			copied.Adopt(l.Histories[a])
			archives[len(archives)-1].Histories[a], room = copied, room-copied.Len()-accountPeriods
		}
	}
	asOf = r.now()
	r.mu.Unlock()
	parts = make([][]byte, len(archives))
	for i := 0; i < len(archives) && err == nil; i++ {
		parts[i], err = archives[i].Encode()
	}
	return parts, asOf, err
}

// stored notes that a namespace's usage is stored up to a time.
func (r *Recorder) stored(namespace string, asOf time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	l := r.services.ledgers[namespace]
	if l == nil {
		return
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(l.Histories)), func(h *usage.History) bool { return h.End() > asOf }) {
		l.changedAt = asOf
	} else {
		l.changedAt, l.owed = 0, false
	}
}
