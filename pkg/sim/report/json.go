package report

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"

	"github.com/headroom-autoscaler/headroom/pkg/sim"
)

// figures is the JSON of what a run cost and how long its requests took.
type figures struct {
	PodSeconds float64 `json:"podSeconds"`
	costJSON
	MeanPods       float64 `json:"meanPods"`
	PodStarts      int     `json:"podStarts"`
	ColdStarts     int     `json:"coldStarts"`
	MostPods       int32   `json:"mostPods"`
	Requests       int     `json:"requests"`
	Unserved       int     `json:"unserved"`
	TimedOut       int     `json:"timedOut"`
	GaveUp         int     `json:"gaveUp"`
	Retries        int     `json:"retries"`
	WaitSeconds    times   `json:"waitSeconds"`
	LatencySeconds times   `json:"latencySeconds"`
}

// times is the JSON of a sim.Times.
type times struct {
	Mean float64 `json:"mean"`
	P95  float64 `json:"p95"`
	P99  float64 `json:"p99"`
	Max  float64 `json:"max"`
}

func timesOf(t sim.Times) times {
	return times{micros(t.Mean), micros(t.P95), micros(t.P99), micros(t.Max)}
}

func figuresOf(r *sim.Result, c *Costing) figures {
	return figures{
		costJSON:   c.json(r),
		PodSeconds: micros(r.PodSeconds), MeanPods: micros(r.MeanPods()), PodStarts: r.PodStarts, ColdStarts: r.ColdStarts, MostPods: r.MostPods,
		Requests: r.Requests, Unserved: r.Unserved, TimedOut: r.TimedOut, GaveUp: r.GaveUp, Retries: r.Retries,
		WaitSeconds: timesOf(r.Wait), LatencySeconds: timesOf(r.Latency),
	}
}

// micros rounds seconds to the microsecond, which hides the noise of a long sum.
func micros(seconds float64) float64 { return math.Round(seconds*1e6) / 1e6 }

// WriteJSON writes the runs for programs. It streams the timelines, a row to a
// line, because a month of rows is larger than all else in memory.
func (s *Simulation) WriteJSON(w io.Writer) error {
	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprint(out, "{")
	if err := s.writeFields(out); err != nil {
		return err
	}
	fmt.Fprintln(out, "}")
	return out.Flush()
}

func (s *Simulation) writeFields(out *bufio.Writer) error {
	if s.Input != nil {
		input, err := json.MarshalIndent(inputOf(s.Input), "", "  ")
		if err != nil {
			return err
		}
		fmt.Fprintf(out, `"input": %s, `, input)
	}
	fmt.Fprint(out, `"runs": [`)
	for i, r := range s.Runs {
		head, err := json.MarshalIndent(struct {
			Autoscaler string `json:"autoscaler"`
			Name       string `json:"name,omitempty"`
			figures
		}{r.Autoscaler, r.Name, figuresOf(r.Result, &r.Costing)}, "", "  ")
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(out, ", ")
		}
		writeTimeline(out, head[:len(head)-len("\n}")], &r.Timeline)
		if err := writeRevisionsJSON(out, r.Revisions); err != nil {
			return err
		}
		fmt.Fprint(out, "\n}")
	}
	fmt.Fprint(out, "]")
	return s.writeServices(out)
}

func (s *Simulation) writeServices(out *bufio.Writer) error {
	if s.Services == nil {
		return nil
	}
	fmt.Fprint(out, `, "services": [`)
	for i := range s.Services {
		name, err := json.Marshal(s.Services[i].Service)
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(out, ", ")
		}
		fmt.Fprintf(out, `{"name": %s, `, name)
		if err := s.Services[i].writeFields(out); err != nil {
			return err
		}
		fmt.Fprint(out, "}")
	}
	fmt.Fprint(out, "]")
	return nil
}

// writeTimeline adds a timeline to the head of an object, and leaves that open.
func writeTimeline(out *bufio.Writer, head []byte, timeline *sim.Timeline) {
	fmt.Fprintf(out, "%s,\n  \"timeline\": [", head)
	for t, row := range timeline.All() {
		// The writer keeps an error for Flush.
		_, _ = out.Write(appendRow(out.AvailableBuffer(), t, row))
	}
	fmt.Fprint(out, "\n  ]")
}

func writeRevisionsJSON(out *bufio.Writer, revisions []sim.RevisionResult) error {
	if len(revisions) == 0 {
		return nil
	}
	fmt.Fprint(out, ",\n  \"revisions\": [")
	for i := range revisions {
		head, err := json.Marshal(revisionFiguresOf(&revisions[i]))
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(out, ", ")
		}
		writeTimeline(out, head[:len(head)-len("}")], &revisions[i].Timeline)
		fmt.Fprint(out, "}")
	}
	fmt.Fprint(out, "]")
	return nil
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
