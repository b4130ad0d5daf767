package sim

import (
	"math"
	"time"
)

// unneededTime is how long the Cluster Autoscaler keeps an empty node by default.
const unneededTime = 10 * time.Minute

// nodes is the places that the cluster has for pods.
type nodes struct {
	// room and delay are the Service's Room and NodeTime.
	room  int32
	delay time.Duration
	// added is the places beyond room. empty holds those of them that no pod has.
	added int32
	empty waitlist
}

// free is the places that are left beside so many pods.
func (n *nodes) free(now time.Duration, pods int32) int32 {
	if n.room == 0 {
		return math.MaxInt32
	}
	n.empty.resize(now, min(n.added, max(n.room+n.added-pods, 0)))
	for n.empty.count > 0 && now-n.empty.oldest().since >= unneededTime {
		gone := n.empty.oldest().count
		n.added -= gone
		n.empty.take(gone)
	}
	return max(n.room+n.added-pods, 0)
}

// place schedules the pending pods that there is room for, or that have waited for a new node.
func (w *world) place() {
	var existing int32
	for _, t := range w.tenants {
		existing += t.existing()
	}
	for free := w.nodes.free(w.now, existing); free > 0; {
		f := w.firstInLine()
		if f == nil {
			break
		}
		pods := min(free, f.pending.oldest().count)
		f.place(w.now, pods)
		free -= pods
	}
	existing = 0
	for _, t := range w.tenants {
		for _, r := range t.revisions {
			w.nodes.provide(w.now, &r.fleet)
		}
		pods := t.existing()
		if existing += pods; w.now >= w.common.From {
			t.mostPods, w.mostPods = max(t.mostPods, pods), max(w.mostPods, existing)
		}
	}
}

// provide adds a place for each pod that has waited long enough.
func (n *nodes) provide(now time.Duration, f *fleet) {
	for n.delay > 0 && f.pending.count > 0 && now-f.pending.oldest().since >= n.delay {
		pods := f.pending.oldest().count
		n.added += pods
		f.place(now, pods)
	}
}

// firstInLine is the fleet that gets the next place, or nil. A Service's older
// Revisions come first, and among Services the one that has waited longest.
func (w *world) firstInLine() (first *fleet) {
	for _, t := range w.tenants {
		for _, r := range t.revisions {
			if f := &r.fleet; f.pending.count > 0 {
				if first == nil || f.pending.oldest().since < first.pending.oldest().since {
					first = f
				}
				break
			}
		}
	}
	return first
}

func (t *tenant) existing() (pods int32) {
	for _, r := range t.revisions {
		pods += r.fleet.existing(t.world.now)
	}
	return pods
}

// waitlist counts things that are alike but for when they began to wait.
type waitlist struct {
	count int32
	// batches is oldest first.
	batches []batch
}

type batch struct {
	since time.Duration
	count int32
}

func (l *waitlist) oldest() batch { return l.batches[0] }

// resize adds new ones, or removes the newest.
func (l *waitlist) resize(now time.Duration, count int32) {
	if count > l.count {
		l.batches, l.count = append(l.batches, batch{now, count - l.count}), count
	}
	for l.count > count {
		last := &l.batches[len(l.batches)-1]
		gone := min(last.count, l.count-count)
		if l.count, last.count = l.count-gone, last.count-gone; last.count == 0 {
			l.batches = l.batches[:len(l.batches)-1]
		}
	}
}

// take removes some or all of the oldest batch.
func (l *waitlist) take(count int32) {
	if l.count, l.batches[0].count = l.count-count, l.batches[0].count-count; l.batches[0].count == 0 {
		l.batches = l.batches[1:]
	}
}
