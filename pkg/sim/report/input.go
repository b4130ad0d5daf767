package report

import (
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// inputJSON says how recorded traffic was read.
type inputJSON struct {
	Form                string    `json:"form"`
	Fields              []string  `json:"fields"`
	Requests            int       `json:"requests"`
	Start               time.Time `json:"start,omitzero"`
	SpanSeconds         float64   `json:"spanSeconds"`
	MeanDurationSeconds float64   `json:"meanDurationSeconds"`
	Notes               []string  `json:"notes,omitempty"`
	Warnings            []string  `json:"warnings,omitempty"`
}

func inputOf(t *trace.Trace) *inputJSON {
	if t == nil {
		return nil
	}
	return &inputJSON{
		Form: t.Form, Fields: t.Fields, Requests: len(t.Requests), Start: t.Start,
		SpanSeconds: micros(t.Span().Seconds()), MeanDurationSeconds: micros(t.MeanDuration().Seconds()), Notes: t.Notes, Warnings: t.Warnings,
	}
}
