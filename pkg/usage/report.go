package usage

import (
	"math"
	"time"

	"k8s.io/utils/ptr"
)

// Report is the usage in a namespace up to the time of an answer.
type Report struct {
	// From is the start of the time that was asked about, or of the data if that is later.
	From time.Time `json:"from"`
	Rows []Row     `json:"services"`
}

// Row is a Service's usage under one autoscaler, over all its Revisions.
type Row struct {
	Service string `json:"service"`
	// Class is the autoscaler's.
	Class string `json:"class"`
	// Modelled is set on what Headroom would have used, in shadow mode.
	Modelled bool `json:"modelled,omitempty"`
	// From is when the first pod or request was counted. It is absent if there was none.
	From            time.Time `json:"from,omitzero"`
	Requests        float64   `json:"requests"`
	MeanWaitSeconds float64   `json:"meanWaitSeconds"`
	P95WaitSeconds  float64   `json:"p95WaitSeconds"`
	// MeanResponseSeconds is from a request's arrival to its answer. It is absent with no request.
	MeanResponseSeconds *float64 `json:"meanResponseSeconds,omitempty"`
	// ColdStarts is how often a request found no ready pod. Pre-warming has spared callers ColdStartsAvoided
	// more, and has spent WrongGuessPodHours of the PodHours on load that did not come.
	ColdStarts         float64 `json:"coldStarts"`
	ColdStartsAvoided  float64 `json:"coldStartsAvoided"`
	WrongGuessPodHours float64 `json:"wrongGuessPodHours"`
	PodHours           Split   `json:"podHours"`
	GPUHours           Split   `json:"gpuHours"`
	// Cost is added by the command line, given a price.
	Cost *Split `json:"cost,omitempty"`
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
	r.PodHours, r.GPUHours = t.Pods.hours(), t.GPUs.hours()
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
