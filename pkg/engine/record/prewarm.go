package record

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/prewarm"
)

// prewarmVersion changes only when an old reader would misread this part. It then drops it, and reads the rest.
const prewarmVersion = 1

// learnedTimes is the format of a prewarm.Memory. It takes at most 4 KiB.
type learnedTimes struct {
	Version int    `json:"v"`
	At      int64  `json:"at"`
	Calls   series `json:"calls,omitzero"`
	Rushes  series `json:"rushes,omitzero"`
}

type series struct {
	Patterns []pattern `json:"patterns,omitempty"`
	Strays   events    `json:"strays,omitzero"`
}

type pattern struct {
	events
	PeriodMillis int64    `json:"period"`
	Cycle        int32    `json:"cycle"`
	Seen         int32    `json:"seen"`
	Missed       int32    `json:"missed,omitempty"`
	Spare        int32    `json:"spare,omitempty"`
	Absent       [7]uint8 `json:"absent,omitzero"`
}

type events struct {
	// Times is the first in Unix seconds, and then the seconds from each to the next.
	Times []int64 `json:"times,omitempty"`
	// Pods is left out if each has one.
	Pods []int32 `json:"pods,omitempty"`
}

func encodePrewarm(m *prewarm.Memory, c Clock) *learnedTimes {
	if m == nil {
		return nil
	}
	return &learnedTimes{prewarmVersion, c.stamp(m.At), encodeSeries(&m.Calls, c), encodeSeries(&m.Rushes, c)}
}

func encodeSeries(s *prewarm.Series, c Clock) series {
	out := series{Strays: encodeEvents(s.Strays, c)}
	for _, p := range s.Patterns {
		out.Patterns = append(out.Patterns, pattern{encodeEvents(p.Events, c), p.Period.Milliseconds(), p.Cycle, p.Seen, p.Missed, p.Spare, p.Absent})
	}
	return out
}

func encodeEvents(all []prewarm.Event, c Clock) (out events) {
	var last int64
	sized := slices.ContainsFunc(all, func(e prewarm.Event) bool { return e.Pods != 1 })
	for _, e := range all {
		at := (c.stamp(e.At) + 500) / 1000
		if out.Times, last = append(out.Times, at-last), at; sized {
			out.Pods = append(out.Pods, e.Pods)
		}
	}
	return out
}

// decode leaves out one that makes no sense: it can be learned again, and the rest of the record stands.
func (l *learnedTimes) decode(c Clock) *prewarm.Memory {
	if l == nil || l.Version != prewarmVersion {
		return nil
	}
	if m := (&prewarm.Memory{At: c.instant(l.At), Calls: l.Calls.decode(c), Rushes: l.Rushes.decode(c)}); m.Sound() {
		return m
	}
	return nil
}

func (s *series) decode(c Clock) prewarm.Series {
	out := prewarm.Series{Strays: s.Strays.decode(c)}
	for _, p := range s.Patterns {
		out.Patterns = append(out.Patterns, prewarm.Pattern{
			Events: p.decode(c), Period: time.Duration(min(max(p.PeriodMillis, 0), maxAge.Milliseconds())) * time.Millisecond,
			Cycle: p.Cycle, Seen: p.Seen, Missed: p.Missed, Spare: p.Spare, Absent: p.Absent,
		})
	}
	return out
}

func (e *events) decode(c Clock) (out []prewarm.Event) {
	var at int64
	for i, gap := range e.Times {
		at += gap
		if out = append(out, prewarm.Event{At: c.instant(at * 1000), Pods: 1}); i < len(e.Pods) {
			out[i].Pods = e.Pods[i]
		}
	}
	return out
}
