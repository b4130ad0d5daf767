package sim

import (
	"cmp"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"
)

// pod is one replica of the Revision.
type pod struct {
	createdAt, scheduledAt, readyAt time.Duration
	// address stands for both the IP, by which the activator orders pods, and
	// the UID, by which the ReplicaSet breaks ties. Neither follows age.
	address, uid uint32
	// running holds slots. queue is the requests that came past the activator
	// and wait in the queue-proxy; queued counts those that have not left.
	running, queued int32
	queue           []*request
	// offered is set while the activator lists the pod as having a free slot.
	offered bool
	// stopAt is when a deleted pod may go; 0 while it is not deleted.
	stopAt    time.Duration
	processor processor
}

func (p *pod) deleted() bool { return p.stopAt > 0 }

func (p *pod) load() int32 { return p.running + p.queued }

// fleet is the Deployment: it creates and deletes pods, and adds up their cost.
type fleet struct {
	startTime, startSpread, stopTime time.Duration
	random                           *rand.Rand

	// fails is set if no pod ever becomes ready.
	fails bool
	// pending pods wait for room. They cost nothing.
	pending waitlist
	// starting is in the order in which they will be ready.
	starting, ready []*pod
	// leaving holds when each deleted pod with no request left will be gone.
	leaving heap[struct{}]
	starts  int

	// count pods exist, and have cost spent up to the time billed.
	count  int32
	spent  float64
	billed time.Duration
}

func newFleet(s *Scenario, pods int32, fails bool) fleet {
	f := fleet{fails: fails, startTime: s.StartTime, startSpread: s.StartSpread, stopTime: s.StopTime, random: rand.New(rand.NewPCG(1, 1))} //nolint:gosec // Runs must repeat.
	for range pods {
		f.ready = append(f.ready, f.create(0, 0, 0))
	}
	return f
}

func (f *fleet) create(createdAt, scheduledAt, readyAt time.Duration) *pod {
	f.count++
	return &pod{createdAt: createdAt, scheduledAt: scheduledAt, readyAt: readyAt, address: f.random.Uint32(), uid: f.random.Uint32()}
}

func (f *fleet) drawStartTime() time.Duration {
	if f.startSpread == 0 {
		return f.startTime
	}
	return max(0, f.startTime-f.startSpread+time.Duration(f.random.Int64N(int64(2*f.startSpread))))
}

func (f *fleet) readyCount() int32 { return int32(len(f.ready)) } //nolint:gosec // At most MaxPods.

func (f *fleet) nextReady() time.Duration {
	if len(f.starting) == 0 || f.fails {
		return never
	}
	return f.starting[0].readyAt
}

// promote makes the first starting pod ready.
func (f *fleet) promote() *pod {
	p := f.starting[0]
	f.starting, f.ready = f.starting[1:], append(f.ready, p)
	return p
}

// asked is the pods that have been created, and not deleted.
func (f *fleet) asked() int32 { return f.pending.count + int32(len(f.starting)+len(f.ready)) } //nolint:gosec // At most MaxPods.

// place starts some or all of the oldest batch of pending pods.
func (f *fleet) place(now time.Duration, pods int32) {
	f.bill(now)
	for range pods {
		f.starting = append(f.starting, f.create(f.pending.oldest().since, now, now+f.drawStartTime()))
	}
	f.pending.take(pods)
	f.starts += int(pods)
	slices.SortStableFunc(f.starting, func(a, b *pod) int { return cmp.Compare(a.readyAt, b.readyAt) })
}

// scale does what the ReplicaSet controller does: pending pods go first, and then
// those that are not ready, newest first. It reports whether any pod is pending.
func (f *fleet) scale(now time.Duration, o Order) (pending bool) {
	extra := len(f.starting) + len(f.ready) - int(o.Replicas)
	if f.pending.resize(now, int32(max(-extra, 0))); extra <= 0 { //nolint:gosec // At most MaxPods.
		return f.pending.count > 0
	}
	f.bill(now)
	unready := min(extra, len(f.starting))
	slices.SortStableFunc(f.starting, func(a, b *pod) int { return cmp.Compare(a.createdAt, b.createdAt) })
	f.starting = f.deleteLast(now, f.starting, unready)
	slices.SortStableFunc(f.starting, func(a, b *pod) int { return cmp.Compare(a.readyAt, b.readyAt) })
	if extra > unready {
		f.sortVictimsLast(now, o.IdleFirst)
		f.ready = f.deleteLast(now, f.ready, extra-unready)
	}
	return false
}

// sortVictimsLast orders ready pods by deletion cost and then by how long they
// have been ready, which the ReplicaSet controller compares in powers of two.
func (f *fleet) sortVictimsLast(now time.Duration, idleFirst bool) {
	age := func(p *pod) int { return bits.Len64(uint64(now - p.readyAt)) } //nolint:gosec // Ready pods have readyAt <= now.
	slices.SortFunc(f.ready, func(a, b *pod) int {
		if idleFirst && a.load() != b.load() {
			return cmp.Compare(b.load(), a.load())
		}
		return cmp.Or(cmp.Compare(age(b), age(a)), cmp.Compare(b.uid, a.uid))
	})
}

func (f *fleet) deleteLast(now time.Duration, pods []*pod, n int) []*pod {
	for _, p := range pods[len(pods)-n:] {
		p.stopAt = max(now+f.stopTime, 1)
		f.retire(now, p)
	}
	return pods[:len(pods)-n]
}

// retire lets a deleted pod go once it has no request.
func (f *fleet) retire(now time.Duration, p *pod) {
	if p.deleted() && p.load() == 0 {
		f.leaving.push(int64(max(now, p.stopAt)), struct{}{})
	}
}

// bill adds the cost of every pod up to now.
func (f *fleet) bill(now time.Duration) {
	for {
		until := min(now, time.Duration(f.leaving.firstKey()))
		f.spent += float64(f.count) * (until - f.billed).Seconds()
		f.billed = until
		if time.Duration(f.leaving.firstKey()) > now {
			return
		}
		f.leaving.pop()
		f.count--
	}
}

// countFrom forgets the cost so far.
func (f *fleet) countFrom(now time.Duration) {
	f.bill(now)
	f.spent, f.starts = 0, 0
}

// existing counts starting, ready and terminating pods.
func (f *fleet) existing(now time.Duration) int32 {
	f.bill(now)
	return f.count
}

func (f *fleet) podSeconds(now time.Duration) float64 {
	f.bill(now)
	return f.spent
}
