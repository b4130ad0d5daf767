package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"

	"github.com/headroom-autoscaler/headroom/pkg/internal/sim"
)

// Figures is the JSON of what a run cost and how long its requests waited.
type Figures struct {
	PodSeconds  float64     `json:"podSeconds"`
	MeanPods    float64     `json:"meanPods"`
	PodStarts   int         `json:"podStarts"`
	Requests    int         `json:"requests"`
	Unserved    int         `json:"unserved"`
	WaitSeconds WaitSeconds `json:"waitSeconds"`
}

// WaitSeconds is the JSON of a sim.Wait.
type WaitSeconds struct {
	Mean float64 `json:"mean"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

// FiguresOf returns the JSON of a result.
func FiguresOf(r *sim.Result) Figures {
	return Figures{
		PodSeconds: Micros(r.PodSeconds), MeanPods: Micros(r.MeanPods()), PodStarts: r.PodStarts,
		Requests: r.Requests, Unserved: r.Unserved,
		WaitSeconds: WaitSeconds{Micros(r.Wait.Mean), Micros(r.Wait.P95), Micros(r.Wait.P99), Micros(r.Wait.Max)},
	}
}

// WriteJSON writes the runs for programs. It streams the timelines, a row to a
// line, because a month of rows is larger than all else in memory.
func (s *Simulation) WriteJSON(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprint(out, `{"runs": [`)
	for i, r := range s.Runs {
		head, err := json.MarshalIndent(struct {
			Autoscaler string `json:"autoscaler"`
			Figures
		}{r.Autoscaler, FiguresOf(r.Result)}, "", "  ")
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(out, ", ")
		}
		fmt.Fprintf(out, "%s,\n  \"timeline\": [", head[:len(head)-len("\n}")])
		for t, row := range r.Timeline.All() {
			// The writer keeps an error for Flush.
			_, _ = out.Write(appendRow(out.AvailableBuffer(), t, row))
		}
		fmt.Fprint(out, "\n  ]\n}")
	}
	fmt.Fprintln(out, "]}")
	return out.Flush()
}

func appendRow(b []byte, t int, row sim.Row) []byte {
	if t > 0 {
		b = append(b, ',')
	}
	b = strconv.AppendInt(append(b, "\n    {\"t\": "...), int64(t), 10)
	b = strconv.AppendInt(append(b, `, "load": `...), int64(row.Load), 10)
	b = strconv.AppendInt(append(b, `, "desired": `...), int64(row.Desired), 10)
	b = strconv.AppendInt(append(b, `, "ready": `...), int64(row.Ready), 10)
	// A reason is an ASCII word, which needs no escapes.
	b = append(append(b, `, "reason": "`...), row.Reason...)
	b = strconv.AppendInt(append(b, `", "waiting": `...), int64(row.Waiting), 10)
	b = strconv.AppendInt(append(b, `, "pods": `...), int64(row.Pods), 10)
	return append(b, '}')
}
