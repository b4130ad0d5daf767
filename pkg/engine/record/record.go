// Package record reads and writes the state that a Revision's Deployment
// carries, so that one controller can carry on where another stopped.
//
// A record does not hold the load of the last window, and it lags while the count does not
// change. A delay that began in that time begins again at a takeover, and a peak in it is forgotten
// if both controllers are lost. Its times are on the wall clock: if the next leader's is ahead,
// delays end early by that much, and if it is behind, at worst they begin again.
package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/prewarm"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Key is the annotation that holds a record. Serving removes from a Deployment
// the keys it does not know that contain "knative.dev/", so this one does not.
const Key = "scaling.headroom.dev/record"

const (
	// version changes only when an old reader would misread a record. Adding a
	// field does not change it.
	version = 1
	maxSize = 16 << 10
	// maxAge keeps any stored time within what a Duration holds.
	maxAge = 10 * 365 * 24 * time.Hour
)

// Record is one Revision's stored state.
type Record struct {
	// Replicas is the count that it was written with.
	Replicas int32
	// Settings is the last good value of each annotation that only we validate.
	Settings map[string]string
	Memory   scaler.Memory
	// StartTime is how long a pod takes to become ready; 0 is not known.
	StartTime time.Duration
	// Prewarm is what its Service has learned of when load returns, or nil.
	Prewarm *prewarm.Memory
}

// Clock is one moment on both clocks: records hold wall time, which means the
// same to every process, and decisions use a monotonic one.
type Clock struct {
	Now  time.Duration
	Wall time.Time
}

// stamp rounds up, so that nothing expires early.
func (c Clock) stamp(t time.Duration) int64 {
	return c.Wall.Add(t - c.Now + time.Millisecond - 1).UnixMilli()
}

// instant takes a time in the future, from a writer whose clock is ahead, to be now.
func (c Clock) instant(stamp int64) time.Duration {
	wall := c.Wall.UnixMilli()
	stamp = min(max(stamp, wall-maxAge.Milliseconds()), wall)
	return c.Now - time.Duration(wall-stamp)*time.Millisecond
}

// stored is the format. Its fields are those of Record and of scaler.Memory, with times in Unix milliseconds.
type stored struct {
	Version       int               `json:"v"`
	Replicas      int32             `json:"replicas"`
	Settings      map[string]string `json:"settings,omitempty"`
	Demand        *int32            `json:"demand,omitempty"`
	Lows          *window           `json:"lows,omitempty"`
	Highs         *window           `json:"highs,omitempty"`
	Moves         []move            `json:"moves,omitempty"`
	ServiceMicros int64             `json:"serviceMicros,omitempty"`
	IdleSince     *int64            `json:"idleSince,omitempty"`
	StartSeconds  int32             `json:"startSeconds,omitempty"`
	LostAt        *int64            `json:"lostAt,omitempty"`
	Pursuit       *pursuit          `json:"pursuit,omitempty"`
	Numbered      *numberedGoal     `json:"goal,omitempty"`
	Capacity      *learnedCapacity  `json:"capacity,omitempty"`
	Prewarm       *learnedTimes     `json:"prewarm,omitempty"`
}

type window struct {
	Now  int32   `json:"now"`
	Past []lapse `json:"past,omitempty"`
}

type lapse struct {
	Pods  int32 `json:"pods"`
	Until int64 `json:"until"`
}

type move struct {
	At   int64 `json:"at"`
	Low  int32 `json:"low"`
	High int32 `json:"high"`
}

// Encode returns the annotation's value.
func Encode(r *Record, c Clock) string {
	m := &r.Memory
	s := stored{
		Version: version, Replicas: r.Replicas, Settings: r.Settings, Demand: m.Demand,
		Lows: encodeWindow(m.Lows, c), Highs: encodeWindow(m.Highs, c), ServiceMicros: m.ServiceTime.Microseconds(),
		StartSeconds: int32(math.Ceil(r.StartTime.Seconds())), Pursuit: encodeGoal(m.Goal), Capacity: encodeCapacity(m.Capacity),
		Prewarm: encodePrewarm(r.Prewarm, c),
	}
	for _, mv := range m.Moves {
		s.Moves = append(s.Moves, move{c.stamp(mv.At), mv.Low, mv.High})
	}
	if m.IdleSince != nil {
		since := c.stamp(*m.IdleSince)
		s.IdleSince = &since
	}
	if m.LostAt != nil {
		at := c.stamp(*m.LostAt)
		s.LostAt = &at
	}
	text, _ := json.Marshal(s) //nolint:errchkjson // Strings and finite numbers cannot fail.
	return string(text)
}

func encodeWindow(w *rules.Window, c Clock) *window {
	if w == nil {
		return nil
	}
	out := &window{Now: w.Now}
	for _, l := range w.Past {
		out.Past = append(out.Past, lapse{l.Pods, c.stamp(l.Until)})
	}
	return out
}

// Decode reads the annotation's value.
func Decode(text string, c Clock) (Record, error) {
	if len(text) > maxSize {
		return Record{}, fmt.Errorf("it is %d bytes long, and the limit is %d", len(text), maxSize)
	}
	var s stored
	if err := json.Unmarshal([]byte(text), &s); err != nil {
		return Record{}, fmt.Errorf("it is not a record: %w", err)
	}
	if s.Version != version {
		return Record{}, fmt.Errorf("it has format version %d, and this release reads version %d", s.Version, version)
	}
	if !s.sound() {
		return Record{}, errors.New("it holds a number out of range, or times out of order")
	}

	m := scaler.Memory{
		Demand: s.Demand, Lows: s.Lows.decode(c), Highs: s.Highs.decode(c),
		ServiceTime: time.Duration(s.ServiceMicros) * time.Microsecond, Capacity: s.Capacity.decode(),
		Goal: cmp.Or(s.Pursuit, s.Numbered.migrate()).decode(),
	}
	for _, mv := range s.Moves {
		m.Moves = append(m.Moves, rules.Move{At: c.instant(mv.At), Low: mv.Low, High: mv.High})
	}
	if s.IdleSince != nil {
		since := c.instant(*s.IdleSince)
		m.IdleSince = &since
	}
	r := Record{Replicas: s.Replicas, Settings: s.Settings, Memory: m, StartTime: time.Duration(s.StartSeconds) * time.Second, Prewarm: s.Prewarm.decode(c)}
	if s.LostAt != nil {
		at := c.instant(*s.LostAt)
		r.Memory.LostAt = &at
	}
	return r, nil
}

func (w *window) decode(c Clock) *rules.Window {
	if w == nil {
		return nil
	}
	out := &rules.Window{Now: w.Now}
	for _, l := range w.Past {
		out.Past = append(out.Past, rules.Lapse{Pods: l.Pods, Until: c.instant(l.Until)})
	}
	return out
}

func (s *stored) sound() bool {
	return s.Replicas >= 0 && s.StartSeconds >= 0 && (s.Demand == nil || *s.Demand >= 0) &&
		s.ServiceMicros >= 0 && s.ServiceMicros <= maxAge.Microseconds() &&
		s.Lows.sound() && s.Highs.sound() &&
		!slices.ContainsFunc(s.Moves, func(m move) bool { return m.Low < 0 || m.High < m.Low }) &&
		slices.IsSortedFunc(s.Moves, func(a, b move) int { return cmp.Compare(a.At, b.At) })
}

func (w *window) sound() bool {
	return w == nil || w.Now >= 0 &&
		!slices.ContainsFunc(w.Past, func(l lapse) bool { return l.Pods < 0 }) &&
		slices.IsSortedFunc(w.Past, func(a, b lapse) int { return cmp.Compare(a.Until, b.Until) })
}
