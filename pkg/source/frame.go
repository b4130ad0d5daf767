package source

import (
	"fmt"
	"sync"
	"time"

	"knative.dev/serving/pkg/autoscaler/metrics"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

const (
	// maxReported is more requests than one activator can hold, or take in a second.
	maxReported = 1e7
	// maxReportSkew is how far ahead of our clock a report may be dated.
	maxReportSkew = time.Minute
	// maxReportedName is the longest name that Kubernetes allows.
	maxReportedName = 253
)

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

// FrameDecoder turns activators' frames into reports. It is safe for concurrent use.
type FrameDecoder struct {
	report func(namespace, revision string, r observe.Report)

	mu     sync.Mutex
	counts FrameCounts
}

// NewFrameDecoder returns a decoder that calls report, never concurrently.
func NewFrameDecoder(report func(namespace, revision string, r observe.Report)) *FrameDecoder {
	return &FrameDecoder{report: report}
}

// Decode passes on the sound reports of one frame, in order. A malformed frame
// gives none. The frame is not retained.
func (d *FrameDecoder) Decode(frame []byte, now time.Time) error {
	var decoded metrics.WireStatMessages
	err := decoded.Unmarshal(frame)

	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil {
		d.counts.MalformedFrames++
		return fmt.Errorf("decoding an activator's frame: %w", err)
	}
	d.counts.Frames++
	latest := now.Add(maxReportSkew).Unix()
	for _, m := range decoded.Messages {
		if m.Stat != nil {
			d.pass(m, latest)
		}
	}
	return nil
}

// Counts returns the totals so far. It must not be called from the report function.
func (d *FrameDecoder) Counts() FrameCounts {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.counts
}

func (d *FrameDecoder) pass(m *metrics.WireStatMessage, latest int64) {
	switch stat := m.Stat; {
	case !plausibleName(m.Namespace) || !plausibleName(m.Name) || !plausibleName(stat.PodName):
		d.counts.BadNames++
	case !plausibleFigure(stat.AverageConcurrentRequests) || !plausibleFigure(stat.RequestCount):
		d.counts.BadValues++
	case stat.Timestamp > latest:
		d.counts.FutureDated++
	default:
		d.counts.Reports++
		d.report(m.Namespace, m.Name, observe.Report{Source: stat.PodName, Concurrency: stat.AverageConcurrentRequests, Requests: stat.RequestCount})
	}
}

func plausibleName(name string) bool { return len(name) > 0 && len(name) <= maxReportedName }

// plausibleFigure is false for NaN, which fails every comparison.
func plausibleFigure(v float64) bool { return v >= 0 && v <= maxReported }
