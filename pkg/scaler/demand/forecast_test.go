package demand

import (
	"testing"

	"pgregory.net/rapid"
)

// gains returns what is forecast for a start time, after each of some seconds of a load.
func gains(seconds int, start float64, load func(second float64) flow) (all []float64) {
	var f forecast
	var w window
	for i := range seconds {
		w.add(load(float64(i)), 60)
		f.observe(load(float64(i)), w.mean(), 60)
		all = append(all, f.gain(start, 0))
	}
	return all
}

func TestAStepIsNoRise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		at, low, high := rapid.Float64Range(0, 500).Draw(t, "at"), rapid.Float64Range(0, 100).Draw(t, "low"), rapid.Float64Range(0, 1e4).Draw(t, "high")
		for second, gain := range gains(1000, 30, func(second float64) flow {
			if second < at {
				return flow{low, low}
			}
			return flow{high, high}
		}) {
			if gain != 0 {
				t.Fatalf("a gain of %v at %d s", gain, second)
			}
		}
	})
}

func TestAnEvenRiseIsCarriedOnAtAnyPace(t *testing.T) {
	for _, doubling := range []float64{10, 30, 100, 300} {
		seconds, start := 81+int(1.5*doubling), doubling/2
		got := gains(seconds, start, func(second float64) flow { return flow{rate: 100 * (1 + max(0, second-81)/doubling)} })[seconds-1]
		// The rate has reached 2.5 times its first, and gains another half of that first in a start time.
		if want := 0.2; !(got >= want && got <= 2.5*want) {
			t.Errorf("a rate that doubles in %v s gains %.2f, want a little over %v", doubling, got, want)
		}
	}
}
