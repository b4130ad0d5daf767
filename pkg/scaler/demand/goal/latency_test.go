package goal

import (
	"math"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// Reports and waits are out of step, so a second's Busy may be below 0.
func TestNoReportsBreakALatencyGoal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := Goal{
			Latency: true, Percentile: rapid.SampledFrom([]uint8{0, 95}).Draw(t, "percentile"),
			Limit: rapid.SampledFrom([]time.Duration{MinLatency, time.Second, MaxLimit}).Draw(t, "limit"),
		}
		figure := func(name string, low, high int) float64 { return float64(rapid.IntRange(low, high).Draw(t, name)) }
		u := New(g, Memory{})
		for range 8 {
			s := Second{
				Arrivals: figure("arrivals", 0, 30), InFlight: figure("in flight", 0, 100), Busy: figure("busy", -100, 100), Binds: true,
				Ready: rapid.Int32Range(0, 9).Draw(t, "ready"), Capacity: figure("capacity", 0, 2), Answer: figure("answer", 0, 2),
			}
			s.Joined, s.ServiceTime = s.Arrivals, figure("service time", 0, 3)
			timed := observe.Histogram{Bounds: []float64{0.5, 600}, Counts: []float64{figure("quick", 0, 20), figure("slow", 0, 20), figure("beyond", 0, 2)}}
			for range rapid.IntRange(1, 45).Draw(t, "seconds") {
				u.Timed(timed)
				u.Waited(s.Arrivals, 1)
				u.Observe(Pod{Slots: 4, StartTime: time.Second}, s)
				got, status := u.Tuning(), u.Status()
				if !(got.Pressure >= 0) || math.IsInf(got.Pressure, 0) || got.Pods < 0 || got.Pods > 200 || status.Figure < 0 {
					t.Fatalf("%+v, %+v", got, status)
				}
			}
		}
	})
}

func TestAProbeWhoseHistogramHasGoneGivesItsPodsBack(t *testing.T) {
	u := New(Goal{Latency: true, Percentile: 95, Limit: time.Second}, Memory{})
	pod, s := Pod{Slots: 100, StartTime: time.Second}, Second{Arrivals: 10, InFlight: 20, Busy: 20, Ready: 1}
	for range 60 {
		u.Timed(observe.Histogram{Bounds: []float64{1, 5}, Counts: []float64{0, 10, 0}})
		u.Observe(pod, s)
	}
	if !u.Tuning().Probing {
		t.Fatalf("slow answers give %+v", u.Tuning())
	}
	for range PeriodSeconds + 60 {
		u.Observe(pod, s)
	}
	if got := u.Tuning(); got.Probing || got.Pressure != 0 {
		t.Errorf("an hour later: %+v", got)
	}
}
