package annotation

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

var keyTargetWait = define(ours, `"p95=1s", "mean=500ms" or "p99=5s"`, Prefix+"target-wait")

var (
	goalSyntax  = regexp.MustCompile(`^(mean|p95|p99)\s*(?:<=|[=<:≤])(.*)$`)
	percentiles = map[string]uint8{"p95": 95, "p99": 99}
)

// ParseGoal reads the syntax of target-wait, with a wait from low to high. A bare number is seconds.
func ParseGoal(text string, low, high time.Duration) (goal.Goal, error) {
	m := goalSyntax.FindStringSubmatch(tidy(text))
	if m == nil {
		return goal.Goal{}, errors.New("it takes mean, p95 or p99, then = and the longest wait")
	}
	wait, err := ParseDurationOrSeconds(m[2], low, high)
	return goal.Goal{Percentile: percentiles[m[1]], Wait: wait}, err
}

// FormatGoal writes a value of target-wait.
func FormatGoal(g goal.Goal) string { return g.Measure() + "=" + FormatDuration(g.Wait) }

// goal puts a wait goal into settings that are otherwise complete.
func (r *reader) goal(s *scaler.Settings) {
	g, set := read(r, keyTargetWait, func(text string) (goal.Goal, error) { return ParseGoal(text, goal.MinWait, goal.MaxWait) })
	if !set {
		return
	}
	if obstacle := goalObstacle(s); obstacle != "" {
		spelling, raw, _ := keyTargetWait.find(r.annotations)
		r.errors = append(r.errors, newProblem(BadValue, spelling, raw, obstacle))
		return
	}
	for _, k := range []*key{keyTarget, keyUtilization} {
		r.warn(k, "counts only until the first few requests have ended: %s then chooses how full pods are", keyTargetWait.name)
	}
	if s.Lifecycle.BurstCapacity >= 0 {
		r.warn(keyBurst, "has no effect: %s keeps the activator in the path, so that a request gets the first free slot", keyTargetWait.name)
	}
	s.Sizing.Goal, s.Lifecycle.BurstCapacity = g, -1
}

func goalObstacle(s *scaler.Settings) string {
	switch {
	case s.Sizing.Slots == 0:
		return "needs a concurrency limit, as without one no request waits for a slot. Set containerConcurrency"
	case s.Policy.Range.IsSet():
		return fmt.Sprintf("cannot be combined with %s, as each chooses how full pods are. Remove one of them", keyRange.name)
	case s.Sizing.Metric != observe.Concurrency:
		return fmt.Sprintf("needs the %s concurrency. Name other measures in extra-metrics", keyMetric.name)
	}
	return ""
}
