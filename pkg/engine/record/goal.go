package record

import (
	"math"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
)

// maxLoad bounds a stored load.
const maxLoad = 1e9

// learnedGoal is the format of a goal.Memory.
type learnedGoal struct {
	Percentile       uint8   `json:"percentile,omitempty"`
	WaitNanos        int64   `json:"waitNanos"`
	Strategy         int     `json:"strategy"`
	Step             float64 `json:"step"`
	Load             float64 `json:"load"`
	Peak             float64 `json:"peak"`
	ServiceMicros    int64   `json:"serviceMicros"`
	KeepAliveSeconds int32   `json:"keepAliveSeconds"`
	Asleep           bool    `json:"asleep,omitempty"`
}

func encodeGoal(m *goal.Memory) *learnedGoal {
	if m == nil {
		return nil
	}
	short := func(x float64) float64 { return math.Round(min(x, maxLoad)*100) / 100 }
	return &learnedGoal{
		Percentile: m.Goal.Percentile, WaitNanos: int64(m.Goal.Wait), Strategy: m.Rule.Strategy, Step: short(m.Rule.Step),
		Load: short(m.Load), Peak: short(m.Peak), ServiceMicros: m.ServiceTime.Microseconds(),
		KeepAliveSeconds: int32(m.KeepAlive.Seconds()), Asleep: m.Asleep,
	}
}

// decode leaves out one with a number out of range: it is only a head start, and the rest of the record stands.
func (g *learnedGoal) decode() *goal.Memory {
	if g == nil || min(g.Load, g.Peak) < 0 || max(g.Load, g.Peak) > maxLoad ||
		g.ServiceMicros < 0 || g.ServiceMicros > maxAge.Microseconds() || g.KeepAliveSeconds < 0 {
		return nil
	}
	return &goal.Memory{
		Goal: goal.Goal{Percentile: g.Percentile, Wait: time.Duration(g.WaitNanos)},
		Rule: goal.Rule{Strategy: g.Strategy, Step: g.Step}, Load: g.Load, Peak: g.Peak, Asleep: g.Asleep,
		ServiceTime: time.Duration(g.ServiceMicros) * time.Microsecond, KeepAlive: time.Duration(g.KeepAliveSeconds) * time.Second,
	}
}
