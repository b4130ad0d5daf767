package explain

import (
	"fmt"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

// RolloutCondition is on a PodAutoscaler while its Revision has a part in a rollout. Its reason is the rollout.Stage.
const RolloutCondition = "RolledOut"

// Rollout is a Revision's part in a deploy, or in a move of traffic.
type Rollout struct {
	Stage string `json:"stage"`
	Text  string `json:"text"`
	// Need is the pods for the traffic that it is getting.
	Need int32 `json:"need"`
}

// rollout is nil for a Revision that has no part in one.
func (f *Facts) rollout() *Rollout {
	b := &f.Plan.Role
	if b.Progress.Stage == "" {
		return nil
	}
	return &Rollout{Stage: string(b.Progress.Stage), Need: b.Need, Text: TellRollout(&b.Progress, b.Need, f.Plan.Replicas, f.World.Ready, f.serviceLoad())}
}

func (f *Facts) serviceLoad() string {
	switch metric := f.Settings.Sizing.Metric; {
	case f.ServiceLoad == 0 || metric == observe.CPU:
		return "the traffic"
	case metric == observe.Concurrency:
		return strings.TrimSuffix(describeLoad(metric, f.ServiceLoad), " in flight")
	default:
		return describeLoad(metric, f.ServiceLoad)
	}
}

// inherited words the successor's floor.
func (f *Facts) inherited() string {
	if d := &f.Plan.Decision; d.Inherited > d.Ranged {
		return fmt.Sprintf("%s for the traffic that is moving here (%d%% of the Service's)", pods(d.Inherited), f.Plan.Role.Progress.Percent)
	}
	return ""
}

// TellRollout says what a Revision is doing for a rollout, and what it waits for. traffic names the Service's load.
func TellRollout(p *rollout.Progress, need, replicas, ready int32, traffic string) string {
	var text string
	switch p.Stage {
	case rollout.Warming:
		text = fmt.Sprintf("warming for %d%% of %s: %d of %d ready", p.Percent, traffic, ready, max(need, 1))
		if p.Rescue {
			text += "; the serving Revision answers next to nothing, so the first ready pod takes the traffic"
		}
	case rollout.Receiving:
		text = fmt.Sprintf("taking over %d%% of %s: %d of %d ready", p.Percent, traffic, min(ready, need), need)
		if need == 0 {
			text = fmt.Sprintf("taking over %d%% of %s", p.Percent, traffic)
		}
	case rollout.Standby:
		return standby(p.Other, replicas)
	case rollout.Leaving:
		if p.Other == "" {
			return "its traffic is about to move"
		}
		return "handing its traffic over to " + p.Other
	case rollout.Replaced:
		return "its traffic has left"
	}
	return text + waits(p)
}

// standby words a Revision that fails, or that a newer one has overtaken. Its one pod may have had to make way.
func standby(newer string, replicas int32) string {
	switch {
	case newer == "" && replicas == 0:
		return "none of its pods worked, and it has none left"
	case newer == "":
		return "none of its pods works, so it keeps one until that is ready"
	case replicas == 0:
		return newer + " is newer and is warming, so this one gets no pod"
	}
	return newer + " is newer and is warming, so this one keeps one pod"
}

func waits(p *rollout.Progress) string {
	var text string
	switch {
	case p.Stopped:
		return "; it takes no traffic until a pod of it has run, so it waits for the Stop to end"
	case p.Stuck:
		return "; there is no room for its first pod. Add room, or set rollout-max-surge: 0 so that a busy pod makes way for it"
	case p.Floor > 0:
		return fmt.Sprintf("; there is no room for its floor of %s. Add room, or set rollout-max-surge to let it take over with fewer", pods(p.Floor))
	case p.GPUs > 0:
		text = fmt.Sprintf("; waiting for %s that %s is giving up", gpus(p.GPUs), p.Other)
	case p.Freeing > 0:
		text = fmt.Sprintf("; waiting for %s that %s is giving up", pods(p.Freeing), p.Other)
	}
	if p.Advice > 0 {
		text += fmt.Sprintf("; not all fit before the traffic moves, so requests may queue. If the load fits on one pod less than there is room for, hand over pod by pod: "+
			"annotate the Service with serving.knative.dev/rollout-duration: %s, and set rollout-max-surge", duration(p.Advice))
	}
	return text
}

func gpus(n float64) string {
	if n == 1 {
		return "1 GPU"
	}
	return number(n) + " GPUs"
}
