package scaler

import (
	"slices"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// pollEvery is, for the metrics API, a third of metrics-server's usual
// resolution, so that polling adds little to its lag.
var pollEvery = [observe.Sources]time.Duration{observe.MetricsAPI: 5 * time.Second, observe.App: 2 * time.Second, observe.Timings: 5 * time.Second}

// MeasureResult is one extra measure's part in a Plan.
type MeasureResult struct {
	observe.Measure
	// Value is the sum over the Measured pods.
	Value    float64
	Measured int32
	// Pods is its demand.
	Pods  int32
	Fault observe.Fault
}

// Working is how many pods the gauges would fill at their targets. CPU and
// memory are left out: an idle pod uses both.
func (p *Plan) Working() (pods float64) {
	for _, r := range p.Measures {
		if r.IsGauge() {
			pods = max(pods, r.Value/r.Target)
		}
	}
	return pods
}

// Poll returns what there is to read from a source: the metric first, if it is polled.
func (s *Settings) Poll(source observe.Source) observe.Poll {
	if source == observe.Timings {
		return s.timings()
	}
	measures := slices.DeleteFunc(s.polled(), func(m observe.Measure) bool { return m.Source() != source })
	return observe.Poll{Source: source, Measures: measures, Endpoint: s.Sizing.Endpoint}
}

func (s *Settings) polled() []observe.Measure {
	if m, ok := s.Sizing.Polled(); ok {
		return slices.Concat([]observe.Measure{m}, s.Sizing.Extra)
	}
	return slices.Clone(s.Sizing.Extra)
}

// Measured takes in one reading of a measure. One that is no longer in force is dropped.
func (s *Scaler) Measured(now time.Duration, m observe.Measure, u observe.Usage) {
	if m.Source() == observe.Timings {
		s.timed(m, u)
	} else if f := s.follower(m); f != nil {
		f.add(now, u)
	}
}

// follower finds the state of a measure, which outlasts a change of its target.
func (s *Scaler) follower(m observe.Measure) *follower {
	for _, f := range s.followers {
		if f.Name == m.Name && f.Unit == m.Unit {
			return f
		}
	}
	return nil
}

// follow brings the followers into line with the settings.
func (s *Scaler) follow(now time.Duration) {
	measures := s.settings.polled()
	if slices.EqualFunc(s.followers, measures, func(f *follower, m observe.Measure) bool { return f.Measure == m }) {
		return
	}
	followers := make([]*follower, len(measures))
	for i, m := range measures {
		if followers[i] = s.follower(m); followers[i] == nil {
			followers[i] = newFollower(now)
		}
		followers[i].Measure = m
	}
	s.followers = followers
}

// measure adds the polled measures to p, whose Load is so far that of the
// requests. It returns the largest demand of the extra ones, and whether the
// count must hold for want of a reading.
func (s *Scaler) measure(now time.Duration, w World, p *Plan) (extra rules.Extra, hold bool) {
	if s.follow(now); len(s.followers) == 0 {
		return extra, false
	}
	in := situation{
		World: w, now: now, window: s.window(w), replicas: s.replicas, lastRequest: s.meter.LastRequest(),
		requested: p.Load.Pods > 0, floored: s.settings.Policy.Min > 0 && !w.Unrouted, stuck: true,
	}
	for _, f := range s.followers {
		f.observe(&in)
		in.working = in.working || f.working(&in)
		in.stuck = in.stuck && now-f.changedAt >= gaugePatience
		if w.Ready > 0 {
			p.MeasureEvery[f.Source()] = pollEvery[f.Source()]
		}
	}

	_, metricIsPolled := s.settings.Sizing.Polled()
	for i, f := range s.followers {
		var holds bool
		if i == 0 && metricIsPolled {
			p.Load = f.metricDemand(&in, &s.settings.Policy.Range, s.history.Demand)
			// With no other measure to go by, the count also holds while no pod is ready.
			holds = in.counts() && f.Newest().Measured == 0 && s.replicas > 0
		} else {
			demand := f.extraDemand(&in)
			extra = rules.Extra{Pods: max(extra.Pods, demand.Pods), Present: max(extra.Present, demand.Present)}
			p.Measures, holds = append(p.Measures, f.result()), f.holds(&in)
		}
		p.noteMissing(f, now, holds)
		hold = hold || holds
	}
	return extra, hold
}

// noteMissing says what a follower lacks. Missing requests are the graver gap, and stay.
func (p *Plan) noteMissing(f *follower, now time.Duration, holds bool) {
	reading := f.Newest()
	if !reading.Fault.IsSet() {
		if holds && p.Gap == NoGap {
			p.Gap = Unsettled
		}
		return
	}
	if (holds || reading.Measured == 0) && (p.Gap == NoGap || p.Gap == Unsettled) {
		p.Gap, p.DataAge = Unmeasured, now-f.soundAt
	}
	switch p.FaultAge = max(p.FaultAge, now-f.soundAt); {
	case !p.Fault.IsSet():
		p.Fault = reading.Fault
	case !strings.Contains(p.Fault.Text, reading.Fault.Text):
		p.Fault.Text += "; " + reading.Fault.Text
	}
}

// window is how far back a measure's demand looks.
func (s *Scaler) window(w World) time.Duration {
	if w.Unrouted {
		return min(s.settings.Sizing.Window, unroutedWindow)
	}
	return s.settings.Sizing.Window
}
