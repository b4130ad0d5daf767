package demand

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// callers sends requests at random moments to pods that have a slot for each.
type callers struct {
	*bench
	random *rand.Rand
	now    float64
	ends   []float64
}

func newCallers(seed uint64) *callers {
	return &callers{bench: newBench(1e6), random: rand.New(rand.NewPCG(seed, 1))}
}

// send passes seconds, and returns the last Estimate and how many of them were stalled.
func (c *callers) send(seconds int, rate float64, length func() float64) (last Estimate, stalled int) {
	for range seconds {
		var arrivals, inFlight float64
		for at := c.random.ExpFloat64() / rate; at < 1; at += c.random.ExpFloat64() / rate {
			c.ends, arrivals, inFlight = append(c.ends, c.now+at+length()), arrivals+1, inFlight-at
		}
		for _, end := range c.ends {
			inFlight += min(1, end-c.now)
		}
		c.now++
		c.ends = slices.DeleteFunc(c.ends, func(end float64) bool { return end <= c.now })
		if last = c.play(1, max(inFlight, 0), arrivals); last.Outlook.Stalled {
			stalled++
		}
	}
	return last, stalled
}

func TestHealthyTrafficNeverStallsHoweverItsRateSteps(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := newCallers(rapid.Uint64().Draw(t, "seed"))
		mean, even := rapid.SampledFrom([]float64{0.05, 1, 20}).Draw(t, "service time"), rapid.Bool().Draw(t, "even")
		length := func() float64 {
			if even {
				return mean
			}
			return mean * c.random.ExpFloat64()
		}
		c.send(300, 2, length)
		for range 4 {
			rate := rapid.SampledFrom([]float64{0.1, 1, 5, 30}).Draw(t, "rate")
			if last, stalled := c.send(60, rate, length); stalled > 0 {
				t.Fatalf("%d s are stalled at %v a second: %+v", stalled, rate, last)
			}
		}
	})
}

func TestAStallOutlastsCallersWhoGiveUpAndEndsWithTheHang(t *testing.T) {
	lasting := func(seconds float64) func() float64 { return func() float64 { return seconds } }
	for _, timeout := range []float64{10, 60, 300} {
		c := newCallers(1)
		c.send(300, 10, lasting(0.5))
		last, stalled := c.send(600, 10, lasting(timeout))
		if stalled < 590 || last.Work < 4 || last.Work > 10 {
			t.Errorf("callers give up after %v s: %d s of 600 are stalled, with %+v", timeout, stalled, last)
		}
		if last, _ := c.send(int(timeout)+2, 10, lasting(0.5)); last.Outlook.Stalled {
			t.Errorf("callers give up after %v s: it is still stalled when the last has", timeout)
		}
	}
}
