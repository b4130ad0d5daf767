//go:build e2e

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const (
	// sleepers is enough Services of a class that the first is asleep again when the last has been woken.
	sleepers  = 8
	burstSize = 8
	stepFrom  = 4
	stepTo    = 6
	// warmFor outlasts the default window, and the KPA's panic at the first load.
	warmFor = 70 * time.Second
)

// TestReaction times real requests, through the real activator, to the write of the count.
// The classes take turns, so that both meet the same noise.
func TestReaction(t *testing.T) {
	t.Run("wake", func(t *testing.T) {
		r := rig.NewSerial(t)
		took := map[class][]time.Duration{}
		inTurn(r, *wakes, func(c class, svc *rig.Service) {
			began := time.Now()
			svc.Get("")
			took[c] = append(took[c], askedFor(r, svc, began, 1).Sub(began))
		})
		for _, c := range classes {
			recordTimes(r, c, "First request to the write", took[c], 50, 99)
		}
	})
	t.Run("burst", func(t *testing.T) {
		r := rig.NewSerial(t)
		rises := newRises(r, *bursts)
		// A steady request keeps the activator reporting, which shows its cycle.
		r.Service("clock").Set("target-burst-capacity", "-1").Create().Hold(1)
		inTurn(r, *bursts, func(c class, svc *rig.Service) {
			load := svc.Hold(0)
			rises.time(c, svc, load, burstSize)()
			load.WaitServed(burstSize)
			load.Set(0)
		})
		rises.record("Burst from zero")
	})
	t.Run("step", measureSteps)
}

// slots begins a Service that needs one pod for each request.
func slots(r *rig.Rig, c class, i int) *rig.Builder {
	return r.Service(fmt.Sprint(c.name, "-", i)).Concurrency(1).Set("class", c.annotation, "target-utilization-percentage", "100")
}

// inTurn calls do a number of times for each class, each time with a Service that has gone to zero.
func inTurn(r *rig.Rig, times int, do func(class, *rig.Service)) {
	services := map[class][]*rig.Service{}
	for i := range min(times, sleepers) {
		for _, c := range classes {
			services[c] = append(services[c], slots(r, c, i).Submit())
		}
	}
	for _, c := range classes {
		for _, svc := range services[c] {
			svc.WaitReady()
			svc.Host()
		}
	}
	for i := range times {
		for _, c := range classes {
			svc := services[c][i%sleepers]
			r.Eventually(svc.Name+" asleep", func() error {
				// The activator needs a moment to drop the last pod.
				if h := svc.Revision.History().Since(time.Now().Add(-2 * time.Second)); h.Max() > 0 {
					return fmt.Errorf("it asked for %s", h)
				}
				return nil
			})
			// The writes that follow the last turn are over by then.
			time.Sleep(300 * time.Millisecond)
			do(c, svc)
		}
	}
}

func measureSteps(t *testing.T) {
	r := rig.NewSerial(t)
	type warm struct {
		svc  *rig.Service
		load *rig.Load
	}
	services := map[class][]*warm{}
	for i := range *steps {
		for _, c := range classes {
			// Starting at the full count keeps every request on a pod of its own.
			svc := slots(r, c, i).Set("window-", "", "initial-scale", fmt.Sprint(stepFrom)).Submit()
			services[c] = append(services[c], &warm{svc: svc})
		}
	}
	for _, w := range slices.Concat(services[headroom], services[kpa]) {
		w.svc.WaitReady()
		w.load = w.svc.Hold(stepFrom)
	}
	time.Sleep(warmFor)

	rises := newRises(r, *steps)
	for _, c := range classes {
		var waits []func()
		for _, w := range services[c] {
			w.svc.Revision.WaitPods(stepFrom)
			waits = append(waits, rises.time(c, w.svc, w.load, stepTo))
			// The last one's pods have started by then.
			time.Sleep(4 * time.Second)
		}
		for _, wait := range waits {
			wait()
		}
	}
	rises.record("Step from 4 to 6")
}

// askedFor returns when a Service first asked for at least a number of pods after a time.
func askedFor(r *rig.Rig, svc *rig.Service, after time.Time, pods int) (at time.Time) {
	r.Eventually(fmt.Sprintf("%s asking for %d", svc.Name, pods), func() error {
		history := svc.Revision.History()
		for _, change := range history {
			if at = change.At; at.After(after) && change.Replicas >= pods {
				return nil
			}
		}
		return fmt.Errorf("it asked for %s", history)
	})
	return at
}

// rises times rises in load, from the requests and from the report that shows them.
type rises struct {
	rig                  *rig.Rig
	tap                  *tap
	samples              int
	begun                map[class]int
	fromLoad, fromReport map[class][]time.Duration
}

func newRises(r *rig.Rig, samples int) *rises {
	return &rises{r, newTap(r), samples, map[class]int{}, map[class][]time.Duration{}, map[class][]time.Duration{}}
}

// time raises the load to a number of requests, and returns a function that waits for as many pods to be asked for.
func (s *rises) time(c class, svc *rig.Service, load *rig.Load, requests int) (wait func()) {
	// The activator reports once a second. Each class meets the same points of that cycle.
	time.Sleep(s.tap.until(time.Second * time.Duration(2*s.begun[c]+1) / time.Duration(2*s.samples)))
	s.begun[c]++
	began := time.Now()
	load.Set(requests)
	return func() {
		asked := askedFor(s.rig, svc, began, requests)
		s.fromLoad[c] = append(s.fromLoad[c], asked.Sub(began))
		s.fromReport[c] = append(s.fromReport[c], asked.Sub(s.tap.shown(svc.Revision.Name, began, requests)))
	}
}

func (s *rises) record(measure string) {
	for _, c := range classes {
		recordTimes(s.rig, c, measure+", from the requests", s.fromLoad[c], 50, 100)
		recordTimes(s.rig, c, measure+", from the report", s.fromReport[c], 50, 100)
	}
}
