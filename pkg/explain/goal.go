package explain

import (
	"fmt"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
)

// goalDemand is the demand of a Revision with a goal: how its requests stand, and what is done about it.
func (f *Facts) goalDemand() string {
	g, status := f.Settings.Sizing.Goal, f.Plan.Load.Goal
	text := fmt.Sprintf("no %s measured yet, goal %s %s", g.Kind(), g.Measure(), duration(g.Limit))
	if status.Requests >= 1 {
		text = fmt.Sprintf("%s %s %s over the last %s, goal %s", g.Measure(), g.Kind(), roughly(g, status.Figure), period(status), duration(g.Limit))
	}
	text += ": " + f.goalPods()
	if miss := f.Plan.Miss(); miss.Reason != "" {
		return text + "; " + MissInWords(miss)
	}
	l := &f.Plan.Load
	if own := l.Basis == demand.ForGoal || l.Basis == demand.AtPressure && !l.Probing; own && status.Over && l.Pods > 0 && !status.Learning {
		return text + ", to get back within the goal"
	}
	return text
}

func (f *Facts) goalPods() string {
	l, status := &f.Plan.Load, f.Plan.Load.Goal
	switch {
	case l.Basis == demand.AtPressure && l.Probing:
		return fmt.Sprintf("trying %s, to see whether they make answers quicker", pods(l.Pods))
	case l.Basis == demand.AtPressure:
		return fmt.Sprintf("a pod meets that at up to %s requests a second; %s are arriving: %s", twoDigits(l.Pressure), twoDigits(l.Rate), pods(l.Pods))
	case l.Basis == demand.AtCapacity || status.Reach == goal.Beyond:
		return f.demand()
	case l.Basis != demand.ForGoal && status.Learning && f.Settings.Sizing.Goal.Latency:
		return "until answers have been timed, " + f.demand()
	case l.Basis != demand.ForGoal && status.Learning:
		return "until requests have been seen to end, " + f.demand()
	case l.Basis != demand.ForGoal || l.Pods == 0:
		return f.demand()
	case status.Fixed && l.Held == 0:
		return "keeping a steady " + pods(l.Pods)
	case l.Mean < 0.1:
		return fmt.Sprintf("keeping %s until no request has come for %s", pods(l.Pods), duration(status.KeepAlive))
	case l.Pods == 1 || f.Settings.Sizing.Slots == 0:
		return fmt.Sprintf("keeping %s for a mean load of %.1f", pods(l.Pods), l.Mean)
	}
	return fmt.Sprintf("keeping %s, with room for %.1f times the mean load of %.1f", pods(l.Pods), float64(l.Pods)*float64(f.Settings.Sizing.Slots)/l.Mean, l.Mean)
}

// MissInWords says why a goal cannot be met, and what would help.
func MissInWords(m scaler.Miss) string {
	switch m.Reason {
	case scaler.ByBursts:
		return "the goal cannot be met, as load comes faster than pods start: loosen the goal, shorten the start, or set min-scale"
	case scaler.BySlowAnswers:
		return "the goal cannot be met, as answers are too slow even on pods with room, so no pod is added for it: loosen the goal, or look at the app and its backend"
	case scaler.ByHeldBack:
		return "the goal cannot be met while the pods that it needs are held back, or do not become ready"
	}
	return "the goal cannot be met with the pods that " + ruleInWords(m.Reason, m.By) + " allows"
}

// roughly is a goal's figure, to no more digits than it is known to.
func roughly(g goal.Goal, d time.Duration) string {
	switch {
	case g.Latency && d < time.Second:
		return twoDigits(d.Seconds()*1000) + "ms"
	case d < goal.MinWait:
		return "under " + duration(goal.MinWait)
	case d < 10*time.Second:
		return fmt.Sprintf("%.1fs", d.Seconds())
	}
	return duration(d.Round(time.Second))
}

func period(s *goal.Status) string {
	switch {
	case s.Span > 75*time.Minute:
		return display.Count(int(s.Requests), "request")
	case s.Span >= time.Hour:
		return "hour"
	case s.Span >= 2*time.Minute:
		return duration(s.Span.Round(time.Minute))
	}
	return duration(s.Span)
}
