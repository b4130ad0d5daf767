package source

import (
	"errors"
	"math"
	"sync"
	"time"

	"google.golang.org/protobuf/encoding/protowire"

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

// Field numbers in Serving's stat.proto.
const (
	frameMessages = 1

	messageNamespace = 1
	messageName      = 2
	messageStat      = 3

	statPodName     = 1
	statConcurrency = 2
	statRequests    = 4
	statTimestamp   = 7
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

// wireReport is one WireStatMessage. Its names point into the frame.
type wireReport struct {
	namespace, revision, pod []byte
	concurrency, requests    float64
	timestamp                int64
	hasStat                  bool
}

// eachWireReport says whether the frame is well formed. Like Serving, it skips
// unknown fields and messages with no stat, so that the schema can grow.
func eachWireReport(frame []byte, visit func(wireReport)) bool {
	return eachWireField(frame, func(f wireField) bool {
		if f.number != frameMessages {
			return true
		}
		var w wireReport
		if f.kind != protowire.BytesType || !eachWireField(f.bytes, w.setMessageField) {
			return false
		}
		if w.hasStat {
			visit(w)
		}
		return true
	})
}

func (w *wireReport) setMessageField(f wireField) bool {
	switch f.number {
	case messageNamespace:
		w.namespace = f.bytes
	case messageName:
		w.revision = f.bytes
	case messageStat:
		w.hasStat = true
		if !eachWireField(f.bytes, w.setStatField) {
			return false
		}
	default:
		return true
	}
	return f.kind == protowire.BytesType
}

func (w *wireReport) setStatField(f wireField) bool {
	switch f.number {
	case statPodName:
		w.pod = f.bytes
		return f.kind == protowire.BytesType
	case statConcurrency:
		w.concurrency = math.Float64frombits(f.scalar)
		return f.kind == protowire.Fixed64Type
	case statRequests:
		w.requests = math.Float64frombits(f.scalar)
		return f.kind == protowire.Fixed64Type
	case statTimestamp:
		w.timestamp = int64(f.scalar) //nolint:gosec // Protobuf's int64 is two's complement.
		return f.kind == protowire.VarintType
	}
	return true
}

type wireField struct {
	number protowire.Number
	kind   protowire.Type
	scalar uint64
	bytes  []byte
}

// eachWireField is false if the message is cut short or visit refuses a field.
func eachWireField(message []byte, visit func(wireField) bool) bool {
	for len(message) > 0 {
		var f wireField
		var n int
		if f.number, f.kind, n = protowire.ConsumeTag(message); n < 0 {
			return false
		}
		message = message[n:]
		switch f.kind {
		case protowire.BytesType:
			f.bytes, n = protowire.ConsumeBytes(message)
		case protowire.Fixed64Type:
			f.scalar, n = protowire.ConsumeFixed64(message)
		case protowire.VarintType:
			f.scalar, n = protowire.ConsumeVarint(message)
		case protowire.Fixed32Type:
			_, n = protowire.ConsumeFixed32(message)
		default: // proto3 has no groups.
			return false
		}
		if n < 0 || !visit(f) {
			return false
		}
		message = message[n:]
	}
	return true
}
