package explain

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// ruleNames completes "decided by ...". An override's or a budget's name follows it.
var ruleNames = map[rules.Reason]string{
	rules.ByDemand:          "demand",
	rules.ByRange:           "scale-range",
	rules.ByExtraMetric:     "extra-metrics",
	rules.ByRollout:         "the traffic that is moving",
	rules.ByRolloutSpare:    "the pods kept for a rollback or a canary",
	rules.ByComingFloor:     "an override that is about to begin",
	rules.ByPrewarm:         "prewarm",
	rules.ByRolloutRoom:     "the room that the rollout leaves",
	rules.ByBuffer:          "scale-buffer",
	rules.ByUpDelay:         "scale-up-delay",
	rules.ByDownDelay:       "scale-down-delay",
	rules.ByLoadGone:        "the load now present",
	rules.ByMissingData:     "missing data",
	rules.ByUpVelocity:      "scale-up-velocity",
	rules.ByDownVelocity:    "scale-down-velocity",
	rules.ByFreeze:          "the freeze in override",
	rules.ByWaking:          "waking from zero",
	rules.ByMinScale:        "min-scale",
	rules.ByOverrideMin:     "override",
	rules.ByInitialScale:    "initial-scale",
	rules.ByActivationScale: "activation-scale",
	rules.ByZeroDisabled:    "the cluster's enable-scale-to-zero",
	rules.ByUnheard:         "the precaution for missing activator reports",
	rules.ByMaxScale:        "max-scale",
	rules.ByOverrideMax:     "override",
	rules.ByRolloutQuota:    "the room that a quota leaves during a rollout",
	rules.ByMaxScaleLimit:   "the cluster's max-scale-limit",
	rules.ByStop:            "the stop in override",
	rules.ByBudget:          "budget",
	scaler.ByHandshake:      "the wait before scaling to zero",
	"External":              "something other than Headroom",
}

// ruleInWords passes on, as it is, a rule that this release does not know.
func ruleInWords(rule rules.Reason, by string) string {
	name, known := ruleNames[rule]
	switch {
	case !known:
		name = string(rule)
	case by == "" && strings.HasSuffix(name, "override"):
		name = strings.TrimSuffix(name, "override") + "an override"
	case by == "" && rule == rules.ByBudget:
		name = "a budget"
	case rule == rules.ByBuffer && by != "":
		name = "the buffer of override"
	}
	return strings.TrimSpace(name + " " + by)
}

func pods(n int32) string { return display.Count(n, "pod") }

func number(x float64) string { return strconv.FormatFloat(Round(x), 'f', -1, 64) }

func duration(d time.Duration) string { return annotation.FormatDuration(d) }

// source names what set a bound.
func source(b rules.Bound) string { return ruleInWords(b.Reason, b.By) }

func velocity(direction string, v *rules.Velocity, rate float64) string {
	if !v.Disabled && len(v.Rules) == 0 {
		return fmt.Sprintf("the cluster's max-scale-%s-rate %s", direction, number(rate))
	}
	each := make([]string, len(v.Rules))
	for i, r := range v.Rules {
		unit := ""
		if r.Percent {
			unit = "%"
		}
		each[i] = fmt.Sprintf("%d%s/%s", r.Amount, unit, duration(r.Period))
	}
	value := strings.Join(each, ", ")
	switch {
	case v.Disabled:
		value = "disabled"
	case v.Smallest:
		value = "min(" + value + ")"
	}
	if v.FromPeak {
		value += " from peak"
	}
	return fmt.Sprintf("scale-%s-velocity %s", direction, value)
}

func describeLoad(m observe.Metric, amount float64) string {
	noun := "requests"
	if math.Abs(amount-1) < 0.005 {
		noun = "request"
	}
	switch m {
	case observe.CPU:
		return fmt.Sprintf("CPU use is %.0f%% of one pod's request", amount)
	case observe.RPS:
		return fmt.Sprintf("%s %s a second", number(amount), noun)
	default:
		return fmt.Sprintf("%s %s in flight", number(amount), noun)
	}
}

func perPod(m observe.Metric, amount float64) string {
	if m == observe.CPU {
		return number(amount) + "% a pod"
	}
	return number(amount) + " a pod"
}
