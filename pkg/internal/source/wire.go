package source

import (
	"math"

	"google.golang.org/protobuf/encoding/protowire"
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
