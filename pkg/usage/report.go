package usage

import (
	"math"
	"time"

	"k8s.io/utils/ptr"
)

// Report is the usage in a namespace.
type Report struct {
	// From is the start of the time that was asked about, or of the data if that is later.
	From time.Time `json:"from"`
	// To is the end of that time.
	To   time.Time `json:"to,omitzero"`
	Rows []Row     `json:"services"`
	// Comparisons take the place of Rows, if they were asked for.
	Comparisons []Comparison `json:"comparisons,omitempty"`
}

// Standing is Headroom's part in a Service.
type Standing string

const (
	// Unwatched is a Service that another autoscaler scales, with no shadow.
	Unwatched Standing = "unwatched"
	// Shadowed is one with a shadow.
	Shadowed Standing = "shadowed"
	// Moved is one that Headroom scales.
	Moved Standing = "moved"
)

// Comparison sets a Service under another autoscaler beside the same under Headroom.
type Comparison struct {
	Service  string   `json:"service"`
	Standing Standing `json:"standing"`
	// Each covers all the time from its From to its To. In shadow, After is modelled over the time of Before.
	// Before is absent if it has never been watched under another autoscaler.
	Before *Row `json:"before,omitempty"`
	After  *Row `json:"after,omitempty"`
	// Annotations are the whole keys that the shadow has tried, and that a move would otherwise lose.
	Annotations map[string]string `json:"annotations,omitempty"`
}

// Row is a Service's usage under one autoscaler, over all its Revisions.
type Row struct {
	// Namespace is added by the command line, where there are several.
	Namespace string `json:"namespace,omitempty"`
	Account
	// From and To are when the first and the last pod or request were counted. They are absent if there was none.
	From            time.Time `json:"from,omitzero"`
	To              time.Time `json:"to,omitzero"`
	Requests        float64   `json:"requests"`
	MeanWaitSeconds float64   `json:"meanWaitSeconds"`
	P95WaitSeconds  float64   `json:"p95WaitSeconds"`
	// MeanResponseSeconds is from a request's arrival to its answer. It is absent with no request.
	MeanResponseSeconds *float64 `json:"meanResponseSeconds,omitempty"`
	// SlowSeconds is how long requests waited for over a second, or took far too long on crowded pods.
	SlowSeconds float64 `json:"slowSeconds"`
	// ColdStarts is how often a request found no ready pod. Pre-warming has spared callers ColdStartsAvoided
	// more, and has spent WrongGuessPodHours of the PodHours on load that did not come.
	ColdStarts         float64 `json:"coldStarts"`
	ColdStartsAvoided  float64 `json:"coldStartsAvoided"`
	WrongGuessPodHours float64 `json:"wrongGuessPodHours"`
	PodHours           Split   `json:"podHours"`
	GPUHours           Split   `json:"gpuHours"`
	// Cost is added by the command line, given a price.
	Cost *Split `json:"cost,omitempty"`
	// Steps is the same usage over time, if that was asked for.
	Steps []Step `json:"steps,omitempty"`
}

// Step is a part of a Row's time.
type Step struct {
	From     time.Time `json:"from"`
	To       time.Time `json:"to"`
	Requests float64   `json:"requests"`
	// MeanLoad and PeakLoad are requests in flight, waiting ones included.
	MeanLoad float64 `json:"meanLoad"`
	PeakLoad float64 `json:"peakLoad"`
	// ReadyPods and StartingPods are means.
	ReadyPods           float64  `json:"readyPods"`
	StartingPods        float64  `json:"startingPods"`
	MeanWaitSeconds     float64  `json:"meanWaitSeconds"`
	P95WaitSeconds      float64  `json:"p95WaitSeconds"`
	MeanResponseSeconds *float64 `json:"meanResponseSeconds,omitempty"`
	SlowSeconds         float64  `json:"slowSeconds"`
	ColdStarts          float64  `json:"coldStarts"`
	// Rule decided the count for most of its requests, with any override or budget after a slash. Only Headroom has one.
	Rule string `json:"rule,omitempty"`
}

// Wall is the moment that is a time after the Unix epoch.
func Wall(t time.Duration) time.Time { return time.Unix(0, int64(t)).UTC().Truncate(time.Millisecond) }

// StepOf describes a Stretch, whose times are since the Unix epoch.
func StepOf(s *Stretch) Step {
	var r Row
	r.Fill(&s.Totals)
	seconds := (s.To - s.From).Seconds()
	return Step{
		From: Wall(s.From), To: Wall(s.To), Requests: r.Requests, MeanLoad: round(s.Spent / seconds), PeakLoad: round(s.Peak),
		ReadyPods: round((s.Pods[Busy] + s.Pods[Spare]) / seconds), StartingPods: round(s.Pods[Starting] / seconds),
		MeanWaitSeconds: r.MeanWaitSeconds, P95WaitSeconds: r.P95WaitSeconds, MeanResponseSeconds: r.MeanResponseSeconds,
		SlowSeconds: r.SlowSeconds, ColdStarts: r.ColdStarts, Rule: s.Rule,
	}
}

// Split is an amount, and its parts by State.
type Split struct {
	Total       float64 `json:"total"`
	Busy        float64 `json:"busy"`
	Spare       float64 `json:"spare"`
	Starting    float64 `json:"starting"`
	Terminating float64 `json:"terminating"`
}

// Fill sets a Row's figures.
func (r *Row) Fill(t *Totals) {
	r.Requests, r.MeanWaitSeconds, r.P95WaitSeconds = math.Round(t.Waits.Requests), round(t.Waits.Mean()), round(t.Waits.Quantile(0.95))
	if r.Requests > 0 {
		r.MeanResponseSeconds = ptr.To(round(max(t.Spent, t.Waits.Seconds) / t.Waits.Requests))
	}
	r.ColdStarts, r.ColdStartsAvoided, r.WrongGuessPodHours = math.Round(t.Wakes.Cold), math.Round(t.Wakes.Avoided), round(t.Wakes.Wasted/hour)
	r.SlowSeconds, r.PodHours, r.GPUHours = math.Round(t.Slow), t.Pods.hours(), t.GPUs.hours()
}

const hour = 3600

func (s *Seconds) hours() Split {
	return Split{
		Total: round((s[Busy] + s[Spare] + s[Starting] + s[Terminating]) / hour),
		Busy:  round(s[Busy] / hour), Spare: round(s[Spare] / hour), Starting: round(s[Starting] / hour), Terminating: round(s[Terminating] / hour),
	}
}

// Combine applies f to the like parts of two Splits.
func Combine(a, b Split, f func(a, b float64) float64) Split {
	return Split{
		Total: round(f(a.Total, b.Total)), Busy: round(f(a.Busy, b.Busy)), Spare: round(f(a.Spare, b.Spare)),
		Starting: round(f(a.Starting, b.Starting)), Terminating: round(f(a.Terminating, b.Terminating)),
	}
}

func round(x float64) float64 { return math.Round(x*1e6) / 1e6 }
