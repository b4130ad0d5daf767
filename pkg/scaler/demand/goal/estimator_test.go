package goal

import (
	"math"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestAnEstimatorTakesUnder32KiB(t *testing.T) {
	e := New(Goal{Wait: MaxWait}, Memory{})
	if size := int(unsafe.Sizeof(*e)) + 8*cap(e.arrivals.totals); size >= 32<<10 {
		t.Errorf("it takes %d bytes", size)
	}
}

func TestAModelOfTheRealFleetHasTheRealQueue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		slots := float64(rapid.IntRange(1, 20).Draw(t, "slots"))
		var tr traffic
		var model float64
		for range 50 {
			inFlight := float64(rapid.IntRange(0, 40).Draw(t, "in flight"))
			tr.observe(Second{Arrivals: float64(rapid.IntRange(0, 40).Draw(t, "arrivals")), InFlight: inFlight, Waiting: max(0, inFlight-slots), Ready: 1})
			if model = tr.serve(model, slots); math.Abs(model-inFlight) > 1e-3 {
				t.Fatalf("the model has %v in flight, and the real fleet %v", model, inFlight)
			}
		}
	})
}

func TestNoReportsMakeAFleetFarAboveTheHighestLoad(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := Goal{rapid.SampledFrom([]uint8{0, 95, 99}).Draw(t, "percentile"), rapid.SampledFrom([]time.Duration{MinWait, 2500 * time.Millisecond, MaxWait}).Draw(t, "wait")}
		pod := Pod{Slots: 1, StartTime: rapid.SampledFrom([]time.Duration{time.Millisecond, 5 * time.Second, time.Hour}).Draw(t, "start")}
		e := New(g, Memory{})
		var highest float64
		for range 8 {
			s := Second{Arrivals: float64(rapid.IntRange(0, 30).Draw(t, "arrivals")), InFlight: float64(rapid.IntRange(0, 100).Draw(t, "in flight")), Ready: rapid.Int32Range(0, 50).Draw(t, "ready")}
			s.Waiting = max(0, s.InFlight-float64(s.Ready))
			highest = max(highest, s.InFlight, float64(s.Ready))
			for range rapid.IntRange(1, 12).Draw(t, "seconds") {
				e.Waited(s.Arrivals, s.Waiting)
				e.Observe(pod, s)
				got, m := e.Estimate(), e.Memory()
				if got.Wanted > got.Pods || float64(got.Pods) > 1.1*highest+math.Sqrt(highest)+2 || m.IsSet() && !m.Rule.known() || math.IsNaN(m.Load+m.Peak) {
					t.Fatalf("with at most %v in flight: %+v, %+v", highest, got, m)
				}
			}
			if e.Idle() {
				e.Skip(time.Hour)
			}
		}
	})
}

func TestPodsAreKeptAcrossGapsOnlyIfAColdStartMissesTheGoal(t *testing.T) {
	for wait, kept := range map[time.Duration]bool{time.Second: true, time.Minute: false} {
		e := New(Goal{95, wait}, Memory{})
		for second := range 4 * 3600 {
			s := Second{Ready: 1}
			if second%300 == 0 {
				s.Arrivals, s.InFlight = 1, 0.5
			}
			e.Observe(Pod{1, 20 * time.Second}, s)
		}
		if got := e.Estimate().Pods > 0; got != kept {
			t.Errorf("p95=%v: five minutes after a request there are %d pods", wait, e.Estimate().Pods)
		}
	}
}

func TestAMemoryOfAnotherGoalOrAnUnknownRuleIsLeftOut(t *testing.T) {
	g := Goal{95, time.Second}
	for _, m := range []Memory{{Goal: Goal{99, time.Second}}, {Goal: g, Rule: Rule{Strategy: len(strategies)}}, {Goal: g, Rule: Rule{Step: steps}}} {
		if !New(g, m).Estimate().Learning {
			t.Errorf("%+v was taken up", m)
		}
	}
}
