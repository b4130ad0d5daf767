package demand

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

// bench feeds an estimator whole seconds, as a Meter would.
type bench struct {
	estimator
	sizing Sizing
	ready  int32
}

func newBench(ready int32) *bench {
	return &bench{sizing: Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute}, ready: ready}
}

// play passes seconds of one load, and returns the demand on the report for the last.
func (b *bench) play(seconds int, inFlight, arrivals float64) (d Estimate) {
	for range seconds {
		f := flow{inFlight, arrivals}
		d = b.demand(b.sizing, f, b.ready)
		b.observe(b.sizing, second{flow: f, arrivals: arrivals, ready: b.ready, complete: true})
	}
	return d
}

// learn serves requests of one length on half a slot, and then goes idle.
func (b *bench) learn(service float64) *bench {
	ready := b.ready
	b.ready = 1
	b.play(int(600*service)+60, 0.5, 0.5/service)
	b.play(61, 0, 0)
	b.ready = ready
	return b
}

func TestBacklogCountsByHowLongRequestsAre(t *testing.T) {
	for name, c := range map[string]struct {
		bench    *bench
		low, top int32
	}{
		"none has ended yet":   {newBench(0), 100, 100},
		"a tenth of a second":  {newBench(0).learn(0.1), insured, insured},
		"half a second":        {newBench(0).learn(0.5), 20, 26},
		"longer than draining": {newBench(0).learn(10), 100, 100},
	} {
		if d := c.bench.play(1, 100, 100); d.Need < c.low || d.Need > c.top || d.Newest != 100 {
			t.Errorf("%s: 100 waiting requests give %+v, want a need of %d to %d", name, d, c.low, c.top)
		}
	}
}

func TestABacklogThatOnlyWaitsBuysNothingMore(t *testing.T) {
	b := newBench(0).learn(0.1)
	first := b.play(1, 100, 100)
	for range 50 {
		if d := b.play(1, 100, 0); d.Present > 2*first.Need {
			t.Fatalf("demand grew from %+v to %+v", first, d)
		}
	}
}

func TestAFixedNumberOfClientsCountsInFull(t *testing.T) {
	b := newBench(4).learn(0.1)
	b.play(1, 100, 140)
	if d := b.play(6, 100, 40); d.Need != 100 {
		t.Errorf("100 clients that send again at once give %+v, want a need of 100", d)
	}
}

func TestRequestsThatTurnLongAreNoticed(t *testing.T) {
	b := newBench(1).learn(0.005)
	b.play(1, 8, 8)
	if d := b.play(2, 8, 0); d.Need != 8 {
		t.Errorf("after 3 s with no completion: %+v, want a need of 8", d)
	}
}

func TestRequestsThatGiveUpWaitingTeachNothing(t *testing.T) {
	b := newBench(0)
	b.play(30, 10, 10)
	b.ready = 1
	if d := b.play(1, 50, 40); d.Need != 50 {
		t.Errorf("got %+v, want a need of 50", d)
	}
}

func TestServiceTimeIsLearnedAndCarriedOver(t *testing.T) {
	learned := newBench(1).learn(0.25).serviceTime.learned()
	if learned < 250*time.Millisecond || learned > 310*time.Millisecond {
		t.Fatalf("learned %v, want a little over 250ms", learned)
	}
	next := newBench(0)
	next.serviceTime.assume(learned)
	if got := next.serviceTime.learned(); (got - learned).Abs() > time.Microsecond {
		t.Errorf("a successor has %v, want %v", got, learned)
	}
}

func TestAHoldKeepsPodsButAddsNone(t *testing.T) {
	b := newBench(20)
	b.play(1, 20, 20)
	if d := b.play(10, 1, 0); d.Pods != 20 || d.Present != 1 {
		t.Errorf("10 s after a peak of 20: %+v, want 20 pods of which 1 is present", d)
	}
}

func TestConstantLoadSettlesInAWindowWhateverCameBefore(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := newBench(0)
		b.sizing.Slots = rapid.Int32Range(0, 10).Draw(t, "slots")
		b.sizing.Capacity = float64(max(1, b.sizing.Slots))
		b.sizing.Target = b.sizing.Capacity * rapid.SampledFrom([]float64{0.3, 0.7, 1}).Draw(t, "utilization")
		window := rapid.IntRange(6, 90).Draw(t, "window")
		b.sizing.Window = time.Duration(window) * time.Second
		for range rapid.IntRange(0, 30).Draw(t, "changes") {
			b.ready = rapid.Int32Range(0, 50).Draw(t, "ready")
			inFlight := rapid.Float64Range(0, 500).Draw(t, "in flight")
			d := b.play(rapid.IntRange(1, 20).Draw(t, "seconds"), inFlight, rapid.Float64Range(0, 500).Draw(t, "arrivals"))
			running := Pods(busy(b.sizing, inFlight, b.ready), b.sizing.Capacity)
			// A queue that is fed gets its margin, and a rise is added to that.
			most := Pods(inFlight*(b.sizing.Capacity/b.sizing.Target+mostGain), b.sizing.Capacity)
			if running > d.Need && b.sizing.Slots > 0 || d.Need > most || d.Need > d.Present || d.Present > d.Pods || d.Need > d.Peak || d.Peak > d.Pods {
				t.Fatalf("%v in flight, %d pods of them running: %+v", inFlight, running, d)
			}
		}
		last := float64(rapid.IntRange(0, 200).Draw(t, "last"))
		b.ready = Pods(last, b.sizing.Capacity)
		b.play(window+2, last, 0)
		if d, want := b.play(1, last, 0), Pods(last, b.sizing.Target); d.Pods != want || b.idle() != (last == 0) {
			t.Fatalf("load %v for a window: %+v, want %d pods", last, d, want)
		}
	})
}

func TestAWakesQueueIsNoRise(t *testing.T) {
	b := newBench(0)
	b.sizing = Sizing{Capacity: 1, Target: 0.3, Window: 14 * time.Second}
	var d Estimate
	for _, c := range []struct {
		seconds  int
		inFlight float64
	}{{13, 1}, {1, 1.5}, {12, 3.5}, {13, 6.75}, {2, 1.5}} {
		d = b.play(c.seconds, c.inFlight, 1)
	}
	if d.Need > 5 {
		t.Errorf("1.5 in flight at a target of 0.3: %+v, want a need of at most 5", d)
	}
}

func TestWindowAndHighestMatchTheNaiveSums(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		span := rapid.IntRange(1, 20).Draw(t, "span")
		values := rapid.SliceOfN(rapid.Float64Range(0, 1000), 1, 200).Draw(t, "values")
		var w window
		var h highest
		for i, v := range values {
			w.add(flow{concurrency: v}, span)
			h.add(i, span, v)
			var sum, top float64
			for _, old := range values[max(0, i+1-span) : i+1] {
				sum, top = sum+old, max(top, old)
			}
			if math.Abs(w.total().concurrency-sum) > 1e-6 || h.value() != top {
				t.Fatalf("at %d: sum %v and highest %v, want %v and %v", i, w.total().concurrency, h.value(), sum, top)
			}
		}
	})
}

func TestARunningEstimatorDoesNotAllocate(t *testing.T) {
	b := newBench(5)
	wave := func() {
		for i := range 200 {
			b.play(1, float64(1+i%50), 3)
		}
	}
	wave()
	if allocations := testing.AllocsPerRun(5, wave); allocations != 0 {
		t.Errorf("%v allocations in 200 s", allocations)
	}
}

func TestAQueueIsShrinkingOnlyWhileItIs(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, before := newBench(2).learn(0.1), 0.0
		for _, inFlight := range rapid.SliceOfN(rapid.Float64Range(1, 200), 1, 50).Draw(t, "in flight") {
			if d := b.play(1, inFlight, 10); d.Outlook.Queue == Shrinking && inFlight >= before {
				t.Fatalf("from %v to %v in flight: %+v", before, inFlight, d)
			}
			before = inFlight
		}
	})
}

func TestPodsOnTheirWayAreCountedAndKept(t *testing.T) {
	need := func(starting int32) Estimate {
		b := newBench(1).learn(0.5)
		b.supply.expect(starting, time.Minute)
		var d Estimate
		for second := range 30 {
			d = b.play(1, float64(8*second+5), 10)
		}
		return d
	}
	if none, many := need(0), need(100); many.Need >= none.Need/2 || many.Peak != 101 {
		t.Errorf("with no pod on its way %+v, and with 100 %+v", none, many)
	}
}

func TestAPodIsKeptForAsLongAsItTakesToReplace(t *testing.T) {
	b := newBench(10)
	b.supply.expect(0, 3*time.Minute)
	b.play(120, 10, 0)
	if before, after := b.play(178, 2, 0), b.play(4, 2, 0); before.Pods != 10 || after.Pods != 2 {
		t.Errorf("just before a start time has passed %+v, and just after %+v", before, after)
	}
}

func TestAFixedNumberOfClientsCountsInFullHoweverShortItsQueue(t *testing.T) {
	b := newBench(8).learn(0.1)
	if d := b.play(7, 10, 80); d.Need != 10 {
		t.Errorf("10 clients on 8 slots give %+v", d)
	}
}

func TestAQueueOfLongRequestsThatIsStillFedGetsItsMarginAtOnce(t *testing.T) {
	for arrivals, want := range map[float64]int32{0: 20, 2: 29} {
		b := newBench(10).learn(30)
		b.sizing.Target = 0.7
		for i := range 9 {
			b.play(1, 11+float64(i), 1)
		}
		if d := b.play(1, 20, arrivals); d.Need != want {
			t.Errorf("with %v arrivals: %+v, want a need of %d", arrivals, d, want)
		}
	}
}

func TestLonePingsTeachNoServiceTime(t *testing.T) {
	b := newBench(1)
	for range 100 {
		b.observe(b.sizing, second{flow: flow{1, 1}, arrivals: 1, ready: 1, complete: true, lone: true})
		b.observe(b.sizing, second{ready: 1, complete: true, lone: true})
	}
	if learned := b.serviceTime.learned(); learned != 0 {
		t.Errorf("pings that no report has timed are taken to last %v", learned)
	}
}
