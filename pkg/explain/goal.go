package explain

import (
	"fmt"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
)

// goalDemand is the demand of a Revision with a wait goal: how the waits stand, and what is done about it.
func (f *Facts) goalDemand() string {
	g, status := f.Settings.Sizing.Goal, f.Plan.Load.Goal
	text := fmt.Sprintf("no wait measured yet, goal %s %s", g.Measure(), duration(g.Wait))
	if status.Requests >= 1 {
		text = fmt.Sprintf("%s wait %s over the last %s, goal %s", g.Measure(), roughly(status.Wait), period(status), duration(g.Wait))
	}
	text += ": " + f.goalPods()
	if miss := f.Plan.Miss(); miss.Reason != "" {
		return text + "; " + MissInWords(miss)
	}
	if status.Over && f.Plan.Load.Pods > 0 && !status.Learning {
		return text + ", to make up for it"
	}
	return text
}

func (f *Facts) goalPods() string {
	l, status := &f.Plan.Load, f.Plan.Load.Goal
	switch {
	case l.Basis != demand.ForGoal && status.Learning:
		return "until requests have been seen to end, " + f.demand()
	case l.Basis != demand.ForGoal || l.Pods == 0:
		return f.demand()
	case status.Fixed && l.Held == 0:
		return "keeping a steady " + pods(l.Pods)
	case l.Mean < 0.1:
		return fmt.Sprintf("keeping %s until no request has come for %s", pods(l.Pods), duration(status.KeepAlive))
	}
	return fmt.Sprintf("keeping %.1f times the mean load of %.1f", float64(l.Pods)*float64(f.Settings.Sizing.Slots)/l.Mean, l.Mean)
}

// MissInWords says why a wait goal cannot be met, and what would help.
func MissInWords(m scaler.Miss) string {
	switch m.Reason {
	case scaler.ByBursts:
		return "the goal cannot be met, as load comes faster than pods start: allow a longer wait, shorten the start, or set min-scale"
	case scaler.ByHeldBack:
		return "the goal cannot be met while the pods that it needs are held back, or do not become ready"
	}
	return "the goal cannot be met with the pods that " + ruleInWords(m.Reason, m.By) + " allows"
}

// roughly is a wait, to no more digits than it is known to.
func roughly(wait time.Duration) string {
	switch {
	case wait < goal.MinWait:
		return "under " + duration(goal.MinWait)
	case wait < 10*time.Second:
		return fmt.Sprintf("%.1fs", wait.Seconds())
	}
	return duration(wait.Round(time.Second))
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
