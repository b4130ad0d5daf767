package goal

import (
	"math"
	"testing"
	"time"
	"unsafe"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestATunerTakesUnder32KiB(t *testing.T) {
	u := New(Goal{Limit: MaxLimit}, Memory{})
	if size := int(unsafe.Sizeof(*u)) + 8*cap(u.arrivals.totals); size >= 32<<10 {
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
			tr.observe(Second{Joined: float64(rapid.IntRange(0, 40).Draw(t, "arrivals")), ServiceTime: 1, InFlight: inFlight, Waiting: max(0, inFlight-slots), Ready: 1})
			if model = tr.serve(model, slots); math.Abs(model-inFlight) > 1e-3 {
				t.Fatalf("the model has %v in flight, and the real fleet %v", model, inFlight)
			}
		}
	})
}

func TestNoReportsMakeAFleetFarAboveTheHighestLoad(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := Goal{Percentile: rapid.SampledFrom([]uint8{0, 95, 99}).Draw(t, "percentile"), Limit: rapid.SampledFrom([]time.Duration{MinWait, 2500 * time.Millisecond, MaxLimit}).Draw(t, "wait")}
		pod := Pod{Slots: 1, StartTime: rapid.SampledFrom([]time.Duration{time.Millisecond, 5 * time.Second, time.Hour}).Draw(t, "start")}
		u := New(g, Memory{})
		var highest float64
		for range 8 {
			s := Second{Arrivals: float64(rapid.IntRange(0, 30).Draw(t, "arrivals")), InFlight: float64(rapid.IntRange(0, 100).Draw(t, "in flight")), Ready: rapid.Int32Range(0, 50).Draw(t, "ready")}
			s.Waiting, s.Joined, s.ServiceTime = max(0, s.InFlight-float64(s.Ready)), s.Arrivals, rapid.SampledFrom([]float64{0, 1e-9, 1, 1e4}).Draw(t, "service time")
			highest = max(highest, s.InFlight, float64(s.Ready))
			for range rapid.IntRange(1, 12).Draw(t, "seconds") {
				u.Waited(s.Arrivals, s.Waiting)
				u.Observe(pod, s)
				got, m := u.Tuning(), u.Memory()
				if float64(max(got.Pods, got.Kept)) > 1.1*highest+math.Sqrt(highest)+2 || math.IsNaN(m.Load+m.Peak+m.Rule.Margin+m.Rule.Pods) {
					t.Fatalf("with at most %v in flight: %+v, %+v", highest, got, m)
				}
			}
			if u.Idle() {
				u.Skip(time.Hour)
			}
		}
	})
}

func TestPodsAreKeptAcrossGapsOnlyIfAColdStartMissesTheGoal(t *testing.T) {
	for wait, kept := range map[time.Duration]bool{time.Second: true, time.Minute: false} {
		u := New(Goal{Percentile: 95, Limit: wait}, Memory{})
		for second := range 4 * 3600 {
			s := Second{Ready: 1}
			if second%300 == 0 {
				s.Arrivals, s.Joined, s.InFlight, s.ServiceTime = 1, 1, 0.5, 0.5
			}
			u.Observe(Pod{Slots: 1, StartTime: 20 * time.Second}, s)
		}
		if got := u.Tuning().Pods > 0; got != kept {
			t.Errorf("p95=%v: five minutes after a request there are %d pods", wait, u.Tuning().Pods)
		}
	}
}

func TestAMemoryOfAnotherGoalIsLeftOut(t *testing.T) {
	g := Goal{Percentile: 95, Limit: time.Second}
	for _, other := range []Goal{{Percentile: 99, Limit: time.Second}, {Percentile: 95, Limit: time.Second, Latency: true}} {
		if New(g, Memory{Goal: other}).Tuning().Set {
			t.Errorf("%+v was taken up", other)
		}
	}
}

func TestEveryRuleIsFoundAgainFromItsDescription(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := rule{rapid.IntRange(0, len(strategies)-1).Draw(t, "strategy"), rapid.Float64Range(0, steps-1).Draw(t, "step")}
		want := r.describe(4)
		got := want.find(4).describe(4)
		near := math.Abs(got.Pods-want.Pods)+math.Abs(got.Margin-want.Margin) < 1e-9
		if got.Pods, got.Margin = want.Pods, want.Margin; got != want || !near {
			t.Fatalf("%+v is found as %+v", want, want.find(4).describe(4))
		}
	})
}

func TestAnyDescriptionFindsARule(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.OneOf(rapid.Just(0.0), rapid.Float64Range(0, 1e9))
		described := Rule{
			Span: size.Draw(t, "span"), Margin: rapid.Float64().Draw(t, "margin"), Pods: size.Draw(t, "pods"), Slots: size.Draw(t, "slots"),
			Trend: rapid.Bool().Draw(t, "trend"), HoldsLong: rapid.Bool().Draw(t, "long"),
		}
		if r := described.find(1); !(r.step >= 0 && r.step <= steps-1) {
			t.Fatalf("%+v is found as %+v", described, r)
		}
	})
}

func TestAFixedFleetKeepsItsSlotsOnPodsOfAnotherSize(t *testing.T) {
	g := Goal{Percentile: 95, Limit: time.Second}
	learned := Memory{Goal: g, Rule: Rule{Pods: 32, Slots: 1}, Load: 12, Peak: 40, ServiceTime: time.Second, KeepAlive: time.Minute}
	for slots, want := range map[float64]int32{1: 32, 8: 4} {
		u := New(g, learned)
		u.Observe(Pod{Slots: slots, StartTime: time.Minute}, Second{Arrivals: 1, InFlight: 1, Ready: 1})
		if got := u.Tuning().Pods; got != want {
			t.Errorf("with %v slots each: %d pods, want %d", slots, got, want)
		}
	}
}
