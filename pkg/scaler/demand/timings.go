package demand

import (
	"maps"
	"slices"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// forgetAfter is the rounds without a pod's reading after which it has gone.
const forgetAfter = 60

// timings turns pods' histograms, which count from each pod's start, into the answers between two rounds.
type timings struct {
	rounds int
	pods   map[string]timing
	fresh  observe.Histogram
}

type timing struct {
	observe.Histogram
	round int
}

// since returns the answers that are new in a round. They are good until the next call.
func (t *timings) since(round map[string]observe.Histogram) observe.Histogram {
	if t.rounds++; t.pods == nil {
		t.pods = map[string]timing{}
	}
	clear(t.fresh.Counts)
	for pod, h := range round {
		last, known := t.pods[pod]
		t.pods[pod] = timing{h, t.rounds}
		if t.rounds == 1 {
			continue // These pods may be days old.
		}
		if t.fresh.Add(h, 1); known && continues(h, last.Histogram) {
			t.fresh.Add(last.Histogram, -1)
		}
	}
	maps.DeleteFunc(t.pods, func(_ string, p timing) bool { return t.rounds-p.round >= forgetAfter })
	return t.fresh
}

// continues reports whether h counts on from last. An app that restarts begins again.
func continues(h, last observe.Histogram) bool {
	return slices.Equal(h.Bounds, last.Bounds) && slices.EqualFunc(h.Counts, last.Counts, func(now, then float64) bool { return now >= then })
}

// Timed takes in one round of the histogram that a latency goal names, by pod.
func (m *Meter) Timed(round map[string]observe.Histogram) {
	if p := m.running(); p != nil {
		p.tuner.Timed(p.timings.since(round))
	}
}
