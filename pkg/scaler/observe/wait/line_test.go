package wait

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

// stretch is some seconds with the same report.
type stretch struct {
	seconds           int
	arrivals, waiting float64
}

func play(stretches ...stretch) *Line {
	var l Line
	for _, s := range append(stretches, stretch{seconds: 3}) {
		for range s.seconds {
			l.Second(s.arrivals, s.waiting, nil)
		}
	}
	return &l
}

func TestWaitsFollowFromTheQueue(t *testing.T) {
	for name, c := range map[string]struct {
		stretches           []stretch
		requests, mean, p95 float64
	}{
		"nobody waits":          {[]stretch{{100, 10, 0}}, 1000, 0, 0},
		"a standing queue":      {[]stretch{{1000, 10, 4}}, 10000, 0.4, 0.49},
		"one cold start":        {[]stretch{{1, 1, 0.5}, {9, 0, 1}}, 1, 9.5, 9.3},
		"a terminating pod's":   {[]stretch{{1, 2, 0}, {2, 0, 0}, {60, 0, 1}}, 2, 0, 0},
		"a long and even queue": {[]stretch{{1, 170, 170}, {5000, 1, 170}}, 5170, 164, 166},
		"a cold start of 26 s":  {[]stretch{{1, 1, 0.5}, {25, 0, 1}}, 1, 25.5, 25.2},
	} {
		got := play(c.stretches...).Totals()
		near := func(a, b float64) bool { return math.Abs(a-b) <= 0.03*b }
		if !near(got.Requests, c.requests) || !near(got.Mean(), c.mean) || !near(got.Quantile(0.95), c.p95) {
			t.Errorf("%s: %v requests, mean %v, p95 %v; want %v, %v, %v", name, got.Requests, got.Mean(), got.Quantile(0.95), c.requests, c.mean, c.p95)
		}
	}
}

func TestEveryRequestIsCountedOnceAndAnIdleLineHoldsNoMemory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var stretches []stretch
		var arrivals float64
		for range rapid.IntRange(0, 20).Draw(t, "stretches") {
			s := stretch{rapid.IntRange(1, 50).Draw(t, "seconds"), float64(rapid.IntRange(0, 50).Draw(t, "arrivals")), rapid.Float64Range(0, 2000).Draw(t, "waiting")}
			stretches, arrivals = append(stretches, s), arrivals+float64(s.seconds)*s.arrivals
		}
		l := play(stretches...)
		if got := l.Totals(); math.Abs(got.Requests-arrivals) > 1e-3 || !(got.Seconds >= 0) || !l.Idle() || l.cohorts != nil {
			t.Fatalf("%v arrivals leave %+v", arrivals, l)
		}
	})
}
