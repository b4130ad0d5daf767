package observe

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestAQuantileHasItsShareOfTheAnswersBeyondIt(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := Histogram{Bounds: []float64{0.1, 0.25, 1, 10}}
		for range h.Bounds {
			h.Counts = append(h.Counts, float64(rapid.IntRange(0, 1000).Draw(t, "count")))
		}
		h.Counts = append(h.Counts, 0)
		share := rapid.Float64Range(0.01, 0.99).Draw(t, "share")
		if got, want := h.Over(h.Quantile(share)), (1-share)*h.Total(); !(math.Abs(got-want) < 1e-6) {
			t.Fatalf("%v are beyond %v s, want %v", got, h.Quantile(share), want)
		}
	})
}

func TestAWideBucketGivesTheQuantileOfAnExponentialTail(t *testing.T) {
	const mean = 0.4
	h, before := Histogram{Bounds: []float64{0.5, 1, 2.5, 5}}, 1.0
	for _, bound := range append(h.Bounds, math.Inf(1)) {
		beyond := math.Exp(-bound / mean)
		h.Counts, before = append(h.Counts, before-beyond), beyond
	}
	// A straight line gives 1.6 s.
	if got, want := h.Quantile(0.95), mean*math.Log(20); math.Abs(got/want-1) > 0.03 {
		t.Errorf("the p95 is %v s, want %v", got, want)
	}
}
