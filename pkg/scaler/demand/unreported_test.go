package demand

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

func TestWhatAHeardActivatorReportsIsNotCountedTwice(t *testing.T) {
	for name, c := range map[string]struct {
		reported float64
		round    observe.Scrape
		want     float64
	}{
		"none is heard":               {0, observe.Scrape{ProxiedConcurrency: 12, Answered: 4, Asked: 4}, 12},
		"one of two is":               {5, observe.Scrape{ProxiedConcurrency: 12, Answered: 4, Asked: 4}, 12},
		"half of the pods answer":     {5, observe.Scrape{ProxiedConcurrency: 6, Answered: 2, Asked: 4}, 12},
		"the heard one has a queue":   {30, observe.Scrape{ProxiedConcurrency: 12, Answered: 4, Asked: 4}, 30},
		"some requests pass them all": {5, observe.Scrape{Concurrency: 3, ProxiedConcurrency: 12, Answered: 4, Asked: 4}, 15},
	} {
		m := NewMeter(0, Sizing{Capacity: 10, Target: 10, Slots: 10, Window: time.Minute})
		var got Estimate
		for now := time.Second; now < 10*time.Second; now += time.Second {
			m.Report(now, observe.Report{Source: "heard", Concurrency: c.reported})
			m.Scraped(now, m.WithUnreported(c.round))
			got = m.Demand(now, 4, false)
		}
		if got.Newest != c.want {
			t.Errorf("%s: the load is %v, want %v", name, got.Newest, c.want)
		}
	}
}
