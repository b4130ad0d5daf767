package relay

import (
	"errors"
	"io"
	"math"

	"google.golang.org/protobuf/encoding/protowire"
)

// smallFrame is the size of the buffer that each activator's connection keeps.
const smallFrame = 16 << 10

var (
	errOversized = errors.New("the frame is too large")
	errMalformed = errors.New("the frame is not binary protobuf")
	errNoMemory  = errors.New("too many large frames are arriving at once")
)

// readFrame reads one frame into memory of its own, by way of scratch. What
// does not fit there is charged to a budget that all connections share.
func (r *relay) readFrame(from io.Reader, scratch []byte) ([]byte, error) {
	var charged int64
	defer func() { r.reading.Add(-charged) }()
	var chunks [][]byte
	size := 0
	for chunk := scratch; ; {
		n, err := fill(from, chunk)
		if size += n; size > r.limits.frameBytes {
			return nil, errOversized
		}
		if errors.Is(err, io.EOF) {
			frame := make([]byte, 0, size)
			for _, full := range chunks {
				frame = append(frame, full...)
			}
			return append(frame, chunk[:n]...), nil
		} else if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
		next := min(size, 16*smallFrame)
		charged += int64(next)
		if r.reading.Add(int64(next)) > r.limits.readingBytes {
			return nil, errNoMemory
		}
		chunk = make([]byte, next)
	}
}

// fill is io.ReadFull, but keeps a clean end apart from a broken connection.
func fill(from io.Reader, chunk []byte) (n int, err error) {
	for n < len(chunk) && err == nil {
		var read int
		read, err = from.Read(chunk[n:])
		n += read
	}
	return n, err
}

// wellFormed checks only that the frame is some protobuf message. The relay
// must go on working when Serving changes what is in it.
func wellFormed(frame []byte) bool {
	for len(frame) > 0 {
		_, _, n := protowire.ConsumeField(frame)
		if n < 0 {
			return false
		}
		frame = frame[n:]
	}
	return true
}

// isWake recognises what an activator sends at once for an idle Revision's
// first request: a lone report of one request, and one in flight.
func isWake(frame []byte) bool {
	const messages, stat, concurrency, requests = 1, 3, 2, 4 // from Serving's stat.proto
	if _, _, n := protowire.ConsumeField(frame); n != len(frame) {
		return false
	}
	report, _ := protowire.ConsumeBytes(fieldValue(frame, messages))
	figures, _ := protowire.ConsumeBytes(fieldValue(report, stat))
	inFlight, _ := protowire.ConsumeFixed64(fieldValue(figures, concurrency))
	arrived, _ := protowire.ConsumeFixed64(fieldValue(figures, requests))
	return math.Float64frombits(inFlight) == 1 && math.Float64frombits(arrived) == 1
}

// fieldValue returns the encoded value of a field, or nil.
func fieldValue(message []byte, want protowire.Number) []byte {
	for {
		number, _, n := protowire.ConsumeField(message)
		if n < 0 {
			return nil
		}
		if number == want {
			_, _, tag := protowire.ConsumeTag(message)
			return message[tag:n]
		}
		message = message[n:]
	}
}
