//go:build e2e

package bench

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// bench is a fleet, which is given to each class in turn.
type bench struct {
	*fleet
	meter  meter
	counts *counts
	// idle is the memory in use before there was a fleet.
	idle figures
}

// TestFleet measures fleets that are too large for one node to run.
func TestFleet(t *testing.T) {
	if *singles+*herd > *sleeping || *busy > *sleeping || min(*singles, *herd, *busy) < 1 {
		t.Fatal("-singles plus -herd, and -busy, must each be from 1 to -sleeping")
	}
	r := rig.NewSerial(t)
	r.RequireLocal()
	b := &bench{meter: freshMeter(r), counts: watchCounts(r)}
	mould := newMould(r)
	var cpu figures
	cpu, b.idle = b.meter.measure(r, 5*time.Second)
	for _, c := range classes {
		b.meter.record(r, c, "No Revision: CPU (millicores)", cpu)
		b.meter.record(r, c, "No Revision: memory (MiB)", b.idle.over(nil, 1024))
	}
	b.fleet = newFleet(r, mould, *sleeping)

	b.forEachClass(r, "sleeping", b.measureSleeping)
	addPods := sync.OnceFunc(func() { b.addPods(r, b.members[:*busy]) })
	b.forEachClass(r, "busy", func(r *rig.Rig, c class) {
		addPods()
		b.measureBusy(r, c, "behind the activator", state{pods: podsEach, activators: 7})
	})
	b.forEachClass(r, "direct", func(r *rig.Rig, c class) {
		addPods()
		b.measureBusy(r, c, "served directly", state{pods: podsEach, activators: 2, direct: true})
	})
}

func (b *bench) forEachClass(r *rig.Rig, name string, measure func(*rig.Rig, class)) {
	for _, c := range classes {
		r.T.Run(name+"/"+c.name, func(t *testing.T) {
			sub := *r
			sub.T = t
			b.unassign(&sub)
			measure(&sub, c)
		})
	}
}

// measureSteady records the cost of a steady state, and returns the memory in use.
func (b *bench) measureSteady(r *rig.Rig, c class, what string) figures {
	writes := apiWrites(r)
	cpu, memory := b.meter.measure(r, *measureFor)
	b.meter.record(r, c, what+": CPU (millicores)", cpu)
	b.meter.record(r, c, what+": memory (MiB)", memory.over(nil, 1024))
	writes = apiWrites(r).since(writes)
	r.Logf("%s: writes: %v", what, writes)
	record(r, c, what+": API writes", writes.total())
	return memory
}

func (b *bench) measureSleeping(r *rig.Rig, c class) {
	b.assign(r, c, b.members, state{activators: 3}, b.counts)
	settle(r, 3*time.Second)
	what := fmt.Sprint(len(b.members), " sleeping")
	memory := b.measureSteady(r, c, what)
	b.meter.record(r, c, what+": memory for each (KiB)", memory.over(b.idle, float64(len(b.members))))

	// The KPA wakes a Revision at once only if it has had a report of it, as it has of any that went to zero.
	a, woken := newActivator(r, c), b.members[:*singles+*herd]
	for _, m := range woken {
		a.once(m.key, load{})
	}
	settle(r, 4*time.Second)
	b.counts.wait(r, "all asleep", b.members, func(replicas int) bool { return replicas == 0 })
	awake := func(replicas int) bool { return replicas > 0 }

	// The pace keeps the KPA within its rate limit.
	var sent []time.Time
	for _, m := range woken[:*singles] {
		sent = append(sent, time.Now())
		a.wake(m.key)
		time.Sleep(210 * time.Millisecond)
	}
	b.counts.wait(r, "each awake", woken[:*singles], awake)
	var took []time.Duration
	for i, at := range sent {
		took = append(took, b.counts.of(woken[i].key).At.Sub(at))
	}
	recordTimes(r, c, what+": first report to the write", took, 50, 99)

	settle(r, 2*time.Second)
	began := time.Now()
	for _, m := range woken[*singles:] {
		a.wake(m.key)
	}
	last := b.counts.wait(r, "the herd awake", woken[*singles:], awake)
	record(r, c, fmt.Sprintf("%s: %d woken at once, to the last write (ms)", what, *herd), milliseconds(last.Sub(began)))
}

func (b *bench) measureBusy(r *rig.Rig, c class, path string, s state) {
	members, pods, a := b.members[:*busy], startProxies(r, s.direct), newActivator(r, c)
	report := func(members []*member) {
		for i, m := range members {
			if !s.direct {
				a.set(m.key, pods.load(i == 0))
			}
		}
	}
	report(members)
	b.assign(r, c, members, s, b.counts)
	// Headroom stores how long requests take, up to 30 s after its first record.
	settle(r, 31*time.Second)

	what, scrapes, began := fmt.Sprintf("%d busy, %s", len(members), path), pods.scrapes.Load(), time.Now()
	b.measureSteady(r, c, what)
	record(r, c, what+": scrapes a second", float64(pods.scrapes.Load()-scrapes)/time.Since(began).Seconds())
	off := slices.DeleteFunc(slices.Clone(members), func(m *member) bool { return b.counts.of(m.key).Replicas == podsEach })
	record(r, c, what+": Revisions at another count", float64(len(off)))

	// An autoscaler that did not see the load would be cheap too.
	pods.surge.Store(true)
	report(members[:1])
	b.counts.wait(r, "a surge followed", members[:1], func(replicas int) bool { return replicas > 2*podsEach })
}
