package report

import (
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/tune"
)

// TuningJSON is the answer for programs.
type TuningJSON struct {
	Input *inputJSON `json:"input,omitempty"`
	Goal  struct {
		// One of Wait and Latency has the measure.
		Wait    string  `json:"wait,omitempty"`
		Latency string  `json:"latency,omitempty"`
		Seconds float64 `json:"seconds"`
	} `json:"goal"`
	HeldOutFromSeconds float64       `json:"heldOutFromSeconds,omitempty"`
	KeepsTarget        bool          `json:"keepsTarget,omitempty"`
	TooShort           bool          `json:"tooShort,omitempty"`
	Runs               []outcomeJSON `json:"runs"`
}

type outcomeJSON struct {
	Autoscaler string           `json:"autoscaler"`
	Tried      int              `json:"tried"`
	Best       *candidateJSON   `json:"best"`
	Safer      *candidateJSON   `json:"safer,omitempty"`
	AsGiven    *candidateJSON   `json:"asGiven"`
	Frontier   []*candidateJSON `json:"frontier"`
	// These are only among Headroom's.
	TargetWait    *candidateJSON `json:"targetWait,omitempty"`
	TargetLatency *candidateJSON `json:"targetLatency,omitempty"`
}

type candidateJSON struct {
	Annotations map[string]string `json:"annotations,omitempty"`
	// Remove is the keys that were searched, and are best left out.
	Remove  []string  `json:"remove,omitempty"`
	Tuned   *partJSON `json:"tuned"`
	HeldOut *partJSON `json:"heldOut,omitempty"`
}

type partJSON struct {
	MeetsGoal bool `json:"meetsGoal"`
	figures
}

// JSON returns the answer for programs.
func (t *Tuning) JSON() TuningJSON {
	j := TuningJSON{Input: inputOf(t.Input), HeldOutFromSeconds: t.Split.Seconds(), KeepsTarget: t.KeepsTarget, TooShort: t.TooShort}
	j.Runs = []outcomeJSON{t.outcome(Headroom, tune.Headroom, &t.Headroom), t.outcome(KPA, tune.KPA, &t.KPA)}
	pursued := t.candidate(tune.Headroom, t.Pursued)
	if j.Goal.Seconds = t.Goal.Limit.Seconds(); t.Goal.Latency {
		j.Goal.Latency, j.Runs[0].TargetLatency = t.Goal.Measure(), pursued
	} else {
		j.Goal.Wait, j.Runs[0].TargetWait = t.Goal.Measure(), pursued
	}
	return j
}

func (t *Tuning) outcome(name string, class tune.Class, o *tune.Outcome) outcomeJSON {
	j := outcomeJSON{
		Autoscaler: name, Tried: o.Tried, Frontier: []*candidateJSON{},
		Best: t.candidate(class, o.Best), Safer: t.candidate(class, o.Safer), AsGiven: t.candidate(class, o.Current),
	}
	for _, c := range o.Frontier {
		j.Frontier = append(j.Frontier, t.candidate(class, c))
	}
	return j
}

func (t *Tuning) candidate(class tune.Class, c *tune.Candidate) *candidateJSON {
	if c == nil {
		return nil
	}
	j := &candidateJSON{Tuned: t.part(c.Result), HeldOut: t.part(c.HeldOut)}
	if len(c.Settings) > 0 {
		j.Annotations = map[string]string{annotation.Prefix + "class": string(class)}
	}
	for _, s := range c.Settings {
		if s.Value == "" {
			j.Remove = append(j.Remove, annotation.Prefix+s.Key)
		} else {
			j.Annotations[annotation.Prefix+s.Key] = s.Value
		}
	}
	return j
}

func (t *Tuning) part(r *sim.Result) *partJSON {
	if r == nil {
		return nil
	}
	return &partJSON{MeetsGoal: t.Goal.MetBy(r), figures: figuresOf(r, &t.Costing)}
}
