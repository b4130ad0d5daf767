// Package advice says which Services would gain from Headroom, or have gained, and how much.
package advice

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

// Day is the time that every figure is for. Less data than that may have missed a Service's busiest hour.
const Day = 24 * time.Hour

// Verdict is what a Service's figures come to.
type Verdict string

// Verdicts are in the order of the ranking.
const (
	// Gain is clearly better in some measure, and clearly worse in none. A TradeOff is both.
	Gain     Verdict = "gain"
	TradeOff Verdict = "trade-off"
	// Moved is a Service that Headroom scales already.
	Moved  Verdict = "moved"
	NoGain Verdict = "no gain"
	// Unwatched is a Service that nothing shadows.
	Unwatched Verdict = "not shadowed"
)

var ranking = []Verdict{Gain, TradeOff, Moved, NoGain, Unwatched}

// Figures are a Service's under one autoscaler, scaled to a Day.
type Figures struct {
	Requests    float64 `json:"requests"`
	PodHours    float64 `json:"podHours"`
	GPUHours    float64 `json:"gpuHours"`
	Cost        float64 `json:"cost,omitempty"`
	ColdStarts  float64 `json:"coldStarts"`
	SlowSeconds float64 `json:"slowSeconds"`
}

// Side is Figures, and the data that they rest on.
type Side struct {
	PerDay   Figures `json:"perDay"`
	Seconds  float64 `json:"seconds"`
	Requests float64 `json:"requests"`
}

// Row is the advice for one Service.
type Row struct {
	Namespace string  `json:"namespace"`
	Service   string  `json:"service"`
	Verdict   Verdict `json:"verdict"`
	// Before is measured under another autoscaler. After is measured once the Service has moved, and modelled until then.
	Before *Side `json:"before,omitempty"`
	After  *Side `json:"after,omitempty"`
	// Annotations are what Command sets. Both are absent where there is nothing to do.
	Annotations map[string]string `json:"annotations,omitempty"`
	Command     string            `json:"command,omitempty"`
}

// Of judges one Comparison.
func Of(namespace string, c *usage.Comparison, price *cost.Price) Row {
	r := Row{Namespace: namespace, Service: c.Service, Verdict: Moved, Before: sideOf(c.Before, price), After: sideOf(c.After, price)}
	switch {
	case c.Standing == usage.Moved:
		return r
	case r.Before == nil || r.After == nil:
		r.Verdict, r.Annotations = Unwatched, map[string]string{annotation.ShadowKey: "true"}
		r.Command = shellWords("kubectl", "annotate", "--overwrite", "namespace", namespace, annotation.ShadowKey+"=true")
		return r
	}
	if r.Verdict = judge(r.Before, r.After); r.Verdict == NoGain {
		return r
	}
	r.Annotations = map[string]string{autoscaling.ClassAnnotationKey: annotation.Class}
	words := []string{"kn-headroom", "migrate", c.Service, "-n", namespace, "--to", annotation.Class}
	for _, key := range slices.Sorted(maps.Keys(c.Annotations)) {
		r.Annotations[key] = c.Annotations[key]
		words = append(words, "--annotation", strings.TrimPrefix(key, annotation.Prefix)+"="+c.Annotations[key])
	}
	r.Command = shellWords(words...)
	return r
}

func sideOf(row *usage.Row, price *cost.Price) *Side {
	if row == nil {
		return nil
	}
	s := &Side{Seconds: math.Round(row.To.Sub(row.From).Seconds()), Requests: row.Requests}
	s.PerDay.add(Figures{
		Requests: row.Requests, PodHours: row.PodHours.Total, GPUHours: row.GPUHours.Total, ColdStarts: row.ColdStarts, SlowSeconds: row.SlowSeconds,
		Cost: price.For(cost.Hours{Pod: row.PodHours.Total, GPU: row.GPUHours.Total}),
	}, Day.Seconds()/max(s.Seconds, 1))
	return s
}

func (f *Figures) add(g Figures, weight float64) {
	plus := func(a, b float64) float64 { return math.Round((a+weight*b)*1e6) / 1e6 }
	*f = Figures{
		plus(f.Requests, g.Requests), plus(f.PodHours, g.PodHours), plus(f.GPUHours, g.GPUHours), plus(f.Cost, g.Cost),
		plus(f.ColdStarts, g.ColdStarts), plus(f.SlowSeconds, g.SlowSeconds),
	}
}

// measures are what a verdict goes by. A difference is clear if it is a share of the larger figure, and at
// least so much in the time that was watched: the model may be off by a pod's start or a wake.
var measures = []struct {
	of           func(*Figures) float64
	share, least float64
}{
	{func(f *Figures) float64 { return f.PodHours }, 0.1, 5.0 / 60},
	{func(f *Figures) float64 { return f.ColdStarts }, 0.25, 1.5},
	{func(f *Figures) float64 { return f.SlowSeconds }, 0.25, 30},
}

func judge(before, after *Side) Verdict {
	var better, worse bool
	for _, m := range measures {
		was, is := m.of(&before.PerDay), m.of(&after.PerDay)
		if change := math.Abs(was - is); change >= m.share*max(was, is) && change*before.Seconds/Day.Seconds() >= m.least {
			better, worse = better || is < was, worse || is > was
		}
	}
	switch {
	case !better:
		return NoGain
	case worse:
		return TradeOff
	}
	return Gain
}

// Total adds up the Rows of some Verdicts that have both sides, and counts them.
func Total(rows []Row, verdicts ...Verdict) (before, after Figures, services int) {
	for i := range rows {
		if r := &rows[i]; r.Before != nil && r.After != nil && slices.Contains(verdicts, r.Verdict) {
			before.add(r.Before.PerDay, 1)
			after.add(r.After.PerDay, 1)
			services++
		}
	}
	return before, after, services
}

// Rank sorts by Verdict, and then by the shares of the whole fleet's cost, cold starts and slow time
// that a Service saves, added up. With no price, the cost is pod-hours and GPU-hours, half each.
func Rank(rows []Row) {
	fleet, _, _ := Total(rows, ranking...)
	score := func(r *Row) float64 {
		if r.Before == nil || r.After == nil {
			return math.Inf(-1)
		}
		saved := r.Before.PerDay
		saved.add(r.After.PerDay, -1)
		money := share(saved.PodHours, fleet.PodHours)
		if fleet.Cost > 0 {
			money = share(saved.Cost, fleet.Cost)
		} else if fleet.GPUHours > 0 {
			money = (money + share(saved.GPUHours, fleet.GPUHours)) / 2
		}
		return money + share(saved.ColdStarts, fleet.ColdStarts) + share(saved.SlowSeconds, fleet.SlowSeconds)
	}
	slices.SortFunc(rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(slices.Index(ranking, a.Verdict), slices.Index(ranking, b.Verdict)), cmp.Compare(score(&b), score(&a)),
			cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Service, b.Service))
	})
}

func share(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return part / whole
}

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// shellWords quotes whatever a POSIX shell could take for more than text.
func shellWords(words ...string) string {
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
