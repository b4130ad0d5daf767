package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"time"
)

// track is one column of a series, or one series of a reply, and what it measures.
type track struct {
	column
	role *role
	// note follows its name in the account, as in " in ms".
	note    string
	samples []sample
}

// sample has a latency in seconds, and NaN where there is no value.
type sample struct {
	at    time.Duration
	value float64
}

var (
	countName  = regexp.MustCompile(`^[^{(]*(\bcount|Count|Sum|_(count|total|sum|bucket))(\{.*)?$`)
	percentile = regexp.MustCompile(`(?i)p[1-9]\d|\d(th|%)|quantile|max`)
	errTwice   = errors.New("the series has a time twice")
)

// generateFrom adds up the tracks of each kind, names them in t's account, and fills in t with their requests.
func (s *Series) generateFrom(tracks []track, t *Trace, o *Options) error {
	of := func(roles ...*role) []track {
		return slices.DeleteFunc(slices.Clone(tracks), func(k track) bool { return !slices.Contains(roles, k.role) })
	}
	if latencies := len(of(latencyRole)); latencies > 1 {
		return errors.New("there are several series of latency, which cannot be added up: choose one with --where, or give --duration")
	} else if len(of(rateRole, countRole, counterRole)) > 0 && (latencies > 0 || o.Duration > 0) {
		tracks = of(rateRole, countRole, counterRole, latencyRole) // These give the concurrency.
	}
	var times []time.Duration
	for _, k := range tracks {
		slices.SortFunc(k.samples, func(a, b sample) int { return cmp.Compare(a.at, b.at) })
		for i, v := range k.samples {
			if times = append(times, v.at); i > 0 && v.at == k.samples[i-1].at {
				return errTwice
			}
		}
	}
	slices.Sort(times)
	if times = slices.Compact(times); len(times) < 2 || float64(times[len(times)-1])-float64(times[0]) > float64(MaxLength) {
		return fmt.Errorf("a series needs at least two times, and spans at most %d days", maxDays)
	}
	s.Step = gapsOf(times)[(len(times)-2)/2]
	for _, at := range times {
		s.Points = append(s.Points, NewPoint(at))
	}
	for _, r := range []*role{rateRole, countRole, counterRole, concurrencyRole, latencyRole} {
		var names values
		for _, k := range of(r) {
			if err := s.add(k, t); err != nil {
				return err
			}
			names.add(k.name)
		}
		if own := of(r); len(own) > 1 {
			t.Fields = append(t.Fields, fmt.Sprintf("%s from the sum of %d series (%s)", r.what, len(own), names))
		} else if len(own) == 1 {
			t.Fields = append(t.Fields, fmt.Sprintf("%s from %s%s", r.what, names, own[0].note))
		}
		t.Heeded[r.flag] = names != nil
	}
	return s.Generate(t, o)
}

func (s *Series) add(k track, t *Trace) error {
	if k.role == rateRole && countName.MatchString(k.name) && (s.Step != time.Second || k.onlyRises()) {
		return ask(question{fmt.Sprintf("%s is named like a count. If it is a rate, end its name in /s.", k.column), loadAnswers(k.name)[1:3]})
	} else if k.role == latencyRole && percentile.MatchString(k.name) {
		t.warn("%s was taken for the mean latency. A high percentile overstates the load", k.column)
	}
	for n, v := range k.samples {
		i, _ := slices.BinarySearchFunc(s.Points, v.at, func(p Point, at time.Duration) int { return cmp.Compare(p.At, at) })
		sum := &s.Points[i].Rate
		switch before := k.samples[max(n-1, 0)]; k.role {
		case latencyRole:
			sum = &s.Points[i].Latency
		case concurrencyRole:
			sum = &s.Points[i].Concurrency
		case countRole:
			v.value /= s.length(i).Seconds()
		case counterRole: // What a total had at first, or gained in a step in which it fell, is not known.
			v.value = max(v.value-before.value, 0) / (v.at - before.at).Seconds()
		}
		if known := math.Abs(v.value) <= math.MaxFloat64; known && math.IsNaN(*sum) {
			*sum = v.value
		} else if known {
			*sum += v.value
		}
	}
	return nil
}

// onlyRises reports whether the values go as a running total's: they rise, and fall only at a rare restart.
func (k track) onlyRises() bool {
	moves := map[int]int{}
	for i := 1; i < len(k.samples); i++ {
		moves[cmp.Compare(k.samples[i].value, k.samples[i-1].value)]++
	}
	return moves[1] > 1 && moves[1] > 5*moves[-1]
}
