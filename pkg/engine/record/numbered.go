package record

import "math"

// numberedGoal is the field "goal", which is read and no longer written. It gives its rule by number.
type numberedGoal struct {
	learned
	Strategy int     `json:"strategy"`
	Step     float64 `json:"step"`
}

// These are what the numbers mean. The strategies come twice, and are patient the second time.
var (
	numberedMargins = []float64{-0.4, 0, 0.35, 0.7, 1.1, 1.6, 2.2, 3, 4.3, 6.3, 9.5, 14, 22}
	numberedFleets  = [][]float64{{1, 2, 3, 4, 5, 6, 8, 10, 13, 16, 20, 25, 32}, {16, 20, 25, 32, 40, 50, 64, 80, 105, 140, 190, 260, 360}}
	numberedRules   = []rule{
		{}, {},
		{Span: 8}, {Span: 8, HoldsLong: true}, {Span: 40}, {Span: 40, HoldsLong: true},
		{Span: 200}, {Span: 200, HoldsLong: true}, {Span: 1800}, {Span: 1800, HoldsLong: true},
		{Span: 100, Trend: true}, {Span: 100, Trend: true, HoldsLong: true}, {Span: 900, Trend: true}, {Span: 900, Trend: true, HoldsLong: true},
	}
)

// migrate returns nil for numbers that mean nothing.
func (g *numberedGoal) migrate() *pursuit {
	last := len(numberedMargins) - 1
	if g == nil || g.Strategy < 0 || g.Strategy >= 2*len(numberedRules) || g.Step < 0 || g.Step > float64(last) {
		return nil
	}
	size := func(sizes []float64) float64 {
		step, part := math.Modf(g.Step)
		return sizes[int(step)]*(1-part) + sizes[min(int(step)+1, last)]*part
	}
	kind := g.Strategy % len(numberedRules)
	r := numberedRules[kind]
	if r.Patient = g.Strategy != kind; kind < len(numberedFleets) {
		r.Pods = size(numberedFleets[kind])
	} else {
		r.Margin = size(numberedMargins)
	}
	return &pursuit{learned: g.learned, Rule: r}
}
