package demand

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"knative.dev/networking/pkg/http/stats"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// instant is the step of a front's clock.
const instant = 10 * time.Millisecond

// activator reports as Serving's does, with its averager.
type activator struct {
	name string
	// phase is where in each second it reports.
	phase time.Duration
	// stats is nil while it has forgotten the Revision.
	stats     *stats.RequestStats
	announced float64
}

// caller sends a request, to any activator, as soon as its last is answered.
type caller struct {
	at    *activator
	until time.Duration
}

// front is some activators, their callers, and the Meter that they report to. The ready pods are fixed.
type front struct {
	Meter
	random     *rand.Rand
	activators []*activator
	callers    []caller
	length     time.Duration
	pods       int32
	now        time.Duration
}

func newFront(seed uint64, activators int, slots, pods int32, length time.Duration) *front {
	f := &front{random: rand.New(rand.NewPCG(seed, 0)), length: length, pods: pods}
	f.Meter = NewMeter(0, Sizing{Capacity: float64(slots), Target: float64(slots), Slots: slots, Window: 6 * time.Second})
	for i := range activators {
		f.activators = append(f.activators, &activator{name: fmt.Sprint(i), phase: time.Duration(f.random.IntN(100)) * instant})
	}
	return f
}

func (f *front) add(callers int) { f.callers = append(f.callers, make([]caller, callers)...) }

func (f *front) clock() time.Time { return time.Unix(0, int64(f.now)) }

func (f *front) step() Estimate {
	f.now += instant
	for _, a := range f.activators {
		if f.now%time.Second == a.phase && a.stats != nil {
			f.report(a)
		}
	}
	for i := range f.callers {
		if c := &f.callers[i]; c.until <= f.now {
			f.send(c)
		}
	}
	return f.Demand(f.now, f.pods, true)
}

func (f *front) report(a *activator) {
	r := a.stats.Report(f.clock())
	f.Report(f.now, observe.Report{Source: a.name, Concurrency: max(r.AverageConcurrency-a.announced, 0), Requests: r.RequestCount - a.announced})
	if a.announced = 0; r.AverageConcurrency == 0 {
		a.stats = nil
	}
}

func (f *front) send(c *caller) {
	if c.at != nil {
		c.at.stats.HandleEvent(stats.ReqEvent{Time: f.clock(), Type: stats.ReqOut})
	}
	a := f.activators[f.random.IntN(len(f.activators))]
	if a.stats == nil {
		a.stats, a.announced = stats.NewRequestStats(f.clock()), 1
		f.Report(f.now, report(a.name, 1, 1))
	}
	a.stats.HandleEvent(stats.ReqEvent{Time: f.clock(), Type: stats.ReqIn})
	*c = caller{a, f.now + f.length + time.Duration(f.random.IntN(3))*instant}
}

func (f *front) run(d time.Duration, each func(Estimate)) {
	for end := f.now + d; f.now < end; {
		each(f.step())
	}
}

// forEachFront tries callers of several lengths on two and three activators, each with its own phases.
func forEachFront(t *testing.T, callers int, pods int32, try func(*testing.T, *front)) {
	t.Helper()
	for _, length := range []time.Duration{50 * time.Millisecond, 500 * time.Millisecond, time.Second, 10 * time.Second} {
		for seed := range uint64(8) {
			t.Run(fmt.Sprintf("%d callers of %v, seed %d", callers, length, seed), func(t *testing.T) {
				f := newFront(seed, 2+int(seed%2), 2, pods, length)
				f.add(callers)
				f.run(30*time.Second+time.Duration(f.random.IntN(100))*instant, func(Estimate) {})
				try(t, f)
			})
		}
	}
}

func TestCallersWhoMoveBetweenActivatorsCountOnce(t *testing.T) {
	for callers, pods := range map[int]int32{1: 1, 3: 2, 7: 4} {
		forEachFront(t, callers, pods, func(t *testing.T, f *front) {
			f.run(2*time.Minute, func(d Estimate) {
				if d.Pods != pods {
					t.Fatalf("at %v the load is %.2f, for %d pods; want %d", f.now, d.Newest, d.Pods, pods)
				}
			})
		})
	}
}

// A report is a mean over a second, and comes once a second, so it takes two for the reports to show all of a rise.
func TestARiseThatNoMovesExplainCountsAsSoonAsItIsReported(t *testing.T) {
	for _, c := range [][2]int{{0, 6}, {3, 10}, {3, 30}, {30, 50}} {
		forEachFront(t, c[0], int32(c[0]/2+1), func(t *testing.T, f *front) {
			f.add(c[1] - c[0])
			f.run(2*time.Second, func(Estimate) {})
			got, reported := f.step().Newest, 0.0
			for _, s := range f.sources {
				reported += s.flow.concurrency
			}
			if got != reported {
				t.Errorf("after a rise to %d the load is %.2f, and the reports sum to %.2f", c[1], got, reported)
			}
		})
	}
}

func TestASmallerRiseCountsTwoSecondsLater(t *testing.T) {
	for _, c := range [][2]int{{3, 6}, {30, 34}} {
		forEachFront(t, c[0], int32(c[0]/2+1), func(t *testing.T, f *front) {
			f.add(c[1] - c[0])
			var most float64
			if f.run(4*time.Second, func(d Estimate) { most = max(most, d.Newest) }); Pods(most, 2) < int32(c[1]/2) {
				t.Errorf("after a rise to %d the load has been %.2f at most", c[1], most)
			}
		})
	}
}

func TestRequestsThatStayOpenAtSeveralActivatorsSumExactly(t *testing.T) {
	f := newFront(1, 3, 2, 5, time.Hour)
	f.add(10)
	f.run(10*time.Second, func(Estimate) {})
	f.run(10*time.Second, func(d Estimate) {
		if d.Newest != 10 || d.Outlook.Waiting != 0 {
			t.Fatalf("at %v: %+v", f.now, d)
		}
	})
}
