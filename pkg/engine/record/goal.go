package record

import (
	"math"
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
)

// maxLoad bounds a stored load.
const maxLoad = 1e9

// pursuit is the format of a goal.Memory.
type pursuit struct {
	learned
	Latency bool   `json:"latency,omitempty"`
	Of      string `json:"of,omitempty"`
	Rule    rule   `json:"rule"`

	Pressure float64 `json:"pressure,omitempty"`
	Floor    float64 `json:"floor,omitempty"`
	Reach    string  `json:"reach,omitempty"`
}

type learned struct {
	Percentile       uint8   `json:"percentile,omitempty"`
	LimitNanos       int64   `json:"waitNanos"`
	Load             float64 `json:"load"`
	Peak             float64 `json:"peak"`
	ServiceMicros    int64   `json:"serviceMicros"`
	KeepAliveSeconds int32   `json:"keepAliveSeconds"`
	Asleep           bool    `json:"asleep,omitempty"`
}

type rule struct {
	Span      float64 `json:"span,omitempty"`
	Margin    float64 `json:"margin,omitempty"`
	Trend     bool    `json:"trend,omitempty"`
	Pods      float64 `json:"pods,omitempty"`
	Slots     float64 `json:"slots,omitempty"`
	HoldsLong bool    `json:"holdsLong,omitempty"`
	Patient   bool    `json:"patient,omitempty"`
}

var reaches = []string{goal.Untried: "", goal.Within: "within", goal.Beyond: "beyond"}

func encodeGoal(m *goal.Memory) *pursuit {
	if m == nil {
		return nil
	}
	short := func(x, parts float64) float64 { return math.Round(min(x, maxLoad)*parts) / parts }
	r := rule(m.Rule)
	r.Margin, r.Pods, r.Slots = short(r.Margin, 100), short(r.Pods, 100), short(r.Slots, 100)
	return &pursuit{
		learned: learned{
			Percentile: m.Goal.Percentile, LimitNanos: int64(m.Goal.Limit), Load: short(m.Load, 100), Peak: short(m.Peak, 100),
			ServiceMicros: m.ServiceTime.Microseconds(), KeepAliveSeconds: int32(m.KeepAlive.Seconds()), Asleep: m.Asleep,
		},
		Latency: m.Goal.Latency, Of: m.Goal.Of, Rule: r,
		Pressure: short(m.Pressure.Limit, 1e5), Floor: short(m.Pressure.Floor, 1e5), Reach: reaches[m.Pressure.Reach],
	}
}

// decode leaves out one with a number out of range: it is only a head start, and the rest of the record stands.
func (p *pursuit) decode() *goal.Memory {
	if p == nil {
		return nil
	}
	sizes, reach := []float64{p.Load, p.Peak, p.Pressure, p.Floor, p.Rule.Span, p.Rule.Pods, p.Rule.Slots}, slices.Index(reaches, p.Reach)
	if slices.Min(sizes) < 0 || slices.Max(sizes) > maxLoad || reach < 0 ||
		p.ServiceMicros < 0 || p.ServiceMicros > maxAge.Microseconds() || p.KeepAliveSeconds < 0 {
		return nil
	}
	return &goal.Memory{
		Goal: goal.Goal{Percentile: p.Percentile, Limit: time.Duration(p.LimitNanos), Latency: p.Latency, Of: p.Of},
		Rule: goal.Rule(p.Rule), Load: p.Load, Peak: p.Peak, Asleep: p.Asleep,
		ServiceTime: time.Duration(p.ServiceMicros) * time.Microsecond, KeepAlive: time.Duration(p.KeepAliveSeconds) * time.Second,
		Pressure: goal.Pressure{Limit: p.Pressure, Floor: p.Floor, Reach: goal.Reach(reach)}, //nolint:gosec // It is an index of reaches.
	}
}
