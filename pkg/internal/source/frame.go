package source

import (
	"errors"
	"sync"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/load"
)

const (
	// maxReported is more requests than one activator can hold, or take in a second.
	maxReported = 1e7
	// maxReportSkew is how far ahead of our clock a report may be dated.
	maxReportSkew = time.Minute
	// maxReportedName is the longest name that Kubernetes allows.
	maxReportedName = 253
	// maxInterned bounds the memory that a stream of made-up names can take.
	maxInterned = 1 << 15
)

var errMalformedFrame = errors.New("the frame is not a WireStatMessages protobuf")

// FrameCounts says what a FrameDecoder has done since it was made.
type FrameCounts struct {
	// Frames were decoded; MalformedFrames could not be, and gave no report.
	Frames, MalformedFrames uint64
	// Reports were passed on.
	Reports uint64
	// The rest are reports that were dropped: for a figure that is NaN,
	// infinite, negative or absurd; for a date in the future; and for a name
	// that is missing or too long.
	BadValues, FutureDated, BadNames uint64
}

// FrameDecoder turns activators' frames into reports. It allocates only for
// names that it has not seen. It is safe for concurrent use.
type FrameDecoder struct {
	report func(namespace, revision string, r load.Report)

	mu     sync.Mutex
	names  map[string]string
	counts FrameCounts
}

// NewFrameDecoder returns a decoder that calls report, never concurrently.
func NewFrameDecoder(report func(namespace, revision string, r load.Report)) *FrameDecoder {
	return &FrameDecoder{report: report, names: map[string]string{}}
}

// Decode passes on the sound reports of one frame, in order. A malformed frame
// gives none. The frame is not retained.
func (d *FrameDecoder) Decode(frame []byte, now time.Time) error {
	// Checking first costs a second pass, and saves a buffer as large as the frame.
	wellFormed := eachWireReport(frame, func(wireReport) {})

	d.mu.Lock()
	defer d.mu.Unlock()
	if !wellFormed {
		d.counts.MalformedFrames++
		return errMalformedFrame
	}
	d.counts.Frames++
	latest := now.Add(maxReportSkew).Unix()
	eachWireReport(frame, func(w wireReport) { d.pass(w, latest) })
	return nil
}

// Counts returns the totals so far. It must not be called from the report function.
func (d *FrameDecoder) Counts() FrameCounts {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.counts
}

func (d *FrameDecoder) pass(w wireReport, latest int64) {
	switch {
	case !plausibleName(w.namespace) || !plausibleName(w.revision) || !plausibleName(w.pod):
		d.counts.BadNames++
	case !plausibleFigure(w.concurrency) || !plausibleFigure(w.requests):
		d.counts.BadValues++
	case w.timestamp > latest:
		d.counts.FutureDated++
	default:
		d.counts.Reports++
		d.report(d.intern(w.namespace), d.intern(w.revision),
			load.Report{Source: d.intern(w.pod), Concurrency: w.concurrency, Requests: w.requests})
	}
}

func plausibleName(name []byte) bool { return len(name) > 0 && len(name) <= maxReportedName }

// plausibleFigure is false for NaN, which fails every comparison.
func plausibleFigure(v float64) bool { return v >= 0 && v <= maxReported }

func (d *FrameDecoder) intern(name []byte) string {
	if s, ok := d.names[string(name)]; ok {
		return s
	}
	if len(d.names) >= maxInterned {
		clear(d.names)
	}
	s := string(name)
	d.names[s] = s
	return s
}
