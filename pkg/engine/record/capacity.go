package record

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/capacity"
)

// learnedCapacity is the format of a capacity.Memory.
type learnedCapacity struct {
	PerSecond    float32 `json:"perSecond"`
	AnswerMicros int64   `json:"answerMicros"`
}

func encodeCapacity(m capacity.Memory) *learnedCapacity {
	if m.Capacity == 0 {
		return nil
	}
	return &learnedCapacity{PerSecond: float32(min(m.Capacity, maxLoad)), AnswerMicros: m.Answer.Microseconds()}
}

// decode leaves out one with a number out of range: it can be learned again, and the rest of the record stands.
func (c *learnedCapacity) decode() capacity.Memory {
	const day = 24 * time.Hour
	if c == nil || float64(c.PerSecond) < 1/day.Seconds() || c.PerSecond > maxLoad || c.AnswerMicros < 0 || c.AnswerMicros > day.Microseconds() {
		return capacity.Memory{}
	}
	return capacity.Memory{Capacity: float64(c.PerSecond), Answer: time.Duration(c.AnswerMicros) * time.Microsecond}
}
