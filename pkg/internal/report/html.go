package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/internal/annotation"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// reasonColors is the Okabe-Ito palette, which stays distinct to colour-blind readers.
var reasonColors = []string{"#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#f0e442", "#999999"}

// page is what the template shows. The charts are SVG with one unit for each
// column and each pod or request; a script adds only the readout.
type page struct {
	Title, Headline string
	Summary         [][]string
	// Width is the seconds in each of the Columns.
	Width, Columns int
	// MostPods and MostLoad are the tops of the axes, which the runs share.
	MostPods, MostLoad int
	Ticks              []tick
	Runs               []pageRun
}

type tick struct {
	Percent float64
	Label   string
}

type pageRun struct {
	Name                          string
	Load, Waiting, Desired, Ready string
	Reasons                       []pageReason
	Columns                       []column
}

type pageReason struct {
	Name, Color, Share, Path string
}

// WriteHTML writes one page that needs no other file and no network.
func (s *Simulation) WriteHTML(w io.Writer) error {
	seconds := 1
	for _, r := range s.Runs {
		seconds = max(seconds, r.Timeline.Len())
	}
	p := page{Title: s.Service, Headline: s.headline(), Summary: s.summary(), Width: (seconds + maxColumns - 1) / maxColumns}
	p.Columns = (seconds + p.Width - 1) / p.Width
	p.Ticks = ticks(p.Columns * p.Width)
	var known []string
	for _, r := range s.Runs {
		columns, reasons := condense(&r.Timeline, p.Width)
		run := drawRun(r.Autoscaler, columns)
		for _, sh := range reasons {
			if !slices.Contains(known, sh.reason) {
				known = append(known, sh.reason)
			}
			run.Reasons = append(run.Reasons, pageReason{
				Name: sh.reason, Color: reasonColors[slices.Index(known, sh.reason)%len(reasonColors)],
				Share: fmt.Sprintf("%.1f%%", 100*float64(sh.seconds)/float64(r.Timeline.Len())),
				Path:  area(columns, func(c column) int32 { return oneIf(c.Reason == sh.reason) }),
			})
		}
		for _, c := range columns {
			p.MostPods, p.MostLoad = max(p.MostPods, int(c.Desired), int(c.Ready)), max(p.MostLoad, int(c.Load))
		}
		p.Runs = append(p.Runs, run)
	}
	p.MostPods, p.MostLoad = axisTop(p.MostPods), axisTop(p.MostLoad)
	return pageTemplate.Execute(w, p)
}

func drawRun(name string, columns []column) pageRun {
	return pageRun{
		Name: map[string]string{Headroom: "Headroom", KPA: "Knative's KPA"}[name], Columns: columns,
		Load:    area(columns, func(c column) int32 { return c.Load }),
		Waiting: area(columns, func(c column) int32 { return c.Waiting }),
		Ready:   area(columns, func(c column) int32 { return c.Ready }),
		Desired: line(columns, func(c column) int32 { return c.Desired }),
	}
}

func oneIf(b bool) int32 {
	if b {
		return 1
	}
	return 0
}

// line is the SVG path of a series, in steps. Up is negative.
func line(columns []column, value func(column) int32) string {
	var path strings.Builder
	path.WriteString("M0 0")
	var previous int32
	for x, c := range columns {
		if y := value(c); y != previous {
			fmt.Fprintf(&path, "H%dV%d", x, -y)
			previous = y
		}
	}
	fmt.Fprintf(&path, "H%d", len(columns))
	return path.String()
}

func area(columns []column, value func(column) int32) string { return line(columns, value) + "V0Z" }

// axisTop is a round, even number above most.
func axisTop(most int) int {
	step := max(2, int(math.Pow10(int(math.Log10(float64(max(most, 1)))))/5))
	return (most/step + 1) * step
}

// ticks marks up to ten round times.
func ticks(seconds int) []tick {
	var step int
	for _, step = range []int{1, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 3 * 3600, 6 * 3600, 86400, 7 * 86400, 14 * 86400} {
		if seconds <= 10*step {
			break
		}
	}
	var all []tick
	for t := 0; t < seconds; t += step {
		label := annotation.FormatDuration(time.Duration(t) * time.Second)
		all = append(all, tick{Percent: math.Round(1e4*float64(t)/float64(seconds)) / 100, Label: label})
	}
	return all
}
