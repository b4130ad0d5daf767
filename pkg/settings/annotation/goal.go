package annotation

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/source/gauge"
)

var (
	keyTargetWait    = define(ours, `"p95=1s", "mean=500ms" or "p99=5s"`, Prefix+"target-wait")
	keyTargetLatency = define(ours, `"mean=300ms", "p99=5s" or "p95=1s of http_request_duration_seconds"`, Prefix+"target-latency")
)

var (
	goalSyntax  = regexp.MustCompile(`^(mean|p95|p99)\s*(?:<=|[=<:≤])(.*)$`)
	ofSyntax    = regexp.MustCompile(`(?i) of(?: |$)`)
	percentiles = map[string]uint8{"p95": 95, "p99": 99}
)

// ParseGoal reads the syntax of target-wait, with a time from low to high. A bare number is seconds.
func ParseGoal(text string, low, high time.Duration) (goal.Goal, error) {
	m := goalSyntax.FindStringSubmatch(tidy(text))
	if m == nil {
		return goal.Goal{}, errors.New("it takes mean, p95 or p99, then = and the longest time")
	}
	limit, err := ParseDurationOrSeconds(m[2], low, high)
	return goal.Goal{Percentile: percentiles[m[1]], Limit: limit}, err
}

func parseWaitGoal(text string) (goal.Goal, error) {
	return ParseGoal(text, goal.MinWait, goal.MaxLimit)
}

func parseLatencyGoal(text string) (goal.Goal, error) {
	parts := ofSyntax.Split(strings.Map(plainRune, text), 2)
	g, err := ParseGoal(parts[0], goal.MinLatency, goal.MaxLimit)
	switch g.Latency = true; {
	case err != nil || len(parts) == 1:
		return g, err
	case g.Percentile == 0:
		return g, errors.New("a mean is of whole requests, and only a percentile is of a histogram")
	}
	selector, err := gauge.ParseSelector(parts[1])
	selector.Name = strings.TrimSuffix(selector.Name, "_bucket")
	g.Of = selector.String()
	return g, err
}

func goalKey(g goal.Goal) *key {
	if g.Latency {
		return keyTargetLatency
	}
	return keyTargetWait
}

// GoalKey is the name of the annotation that sets a goal, without its prefix.
func GoalKey(g goal.Goal) string { return goalKey(g).name }

// FormatGoal writes its value.
func FormatGoal(g goal.Goal) string {
	text := g.Measure() + "=" + FormatDuration(g.Limit)
	if g.Of != "" {
		text += " of " + g.Of
	}
	return text
}

// goal puts a goal into settings that are otherwise complete. Of two, the one that was in force stays, and otherwise target-wait.
func (r *reader) goal(s *scaler.Settings) {
	g, waits := read(r, keyTargetWait, parseWaitGoal)
	if latency, set := read(r, keyTargetLatency, parseLatencyGoal); set && waits {
		if _, inForce := r.lastGood[keyTargetLatency.name]; inForce {
			g, latency = latency, g
		}
		r.refuse(goalKey(latency), fmt.Sprintf("cannot be combined with %s, as a Service has one goal. Remove one of them", GoalKey(g)))
		delete(r.good, GoalKey(latency))
	} else if set {
		g = latency
	}
	if !g.IsSet() {
		return
	}
	if obstacle := goalObstacle(g, s); obstacle != "" {
		r.refuse(goalKey(g), obstacle)
		return
	}
	if s.Sizing.Slots > 0 {
		r.warn(keyTarget, "counts only until the first few requests have ended: %s then chooses how full pods are", GoalKey(g))
	}
	r.warn(keyUtilization, "counts only until the first few requests have ended: %s then chooses how full pods are", GoalKey(g))
	if s.Lifecycle.BurstCapacity >= 0 {
		r.warn(keyBurst, "has no effect: %s keeps the activator in the path, so that a request gets a pod with room", GoalKey(g))
	}
	s.Sizing.Goal, s.Lifecycle.BurstCapacity = g, -1
}

func goalObstacle(g goal.Goal, s *scaler.Settings) string {
	switch {
	case s.Sizing.Slots == 0 && !g.Latency:
		return "needs a concurrency limit, as without one no request waits for a slot. Set containerConcurrency, or use " + keyTargetLatency.name
	case s.Policy.Range.IsSet():
		return fmt.Sprintf("cannot be combined with %s, as each chooses how full pods are. Remove one of them", keyRange.name)
	case s.Sizing.Metric != observe.Concurrency:
		return fmt.Sprintf("needs the %s concurrency. Name other measures in extra-metrics", keyMetric.name)
	}
	return ""
}
