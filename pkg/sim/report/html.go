package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// reasonColors is the Okabe-Ito palette, which stays distinct to colour-blind readers.
var reasonColors = []string{"#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#0072b2", "#d55e00", "#f0e442", "#999999"}

// page is what the template shows. The charts are SVG with one unit for each
// column and each pod or request; a script adds only the readout.
type page struct {
	Title    string
	Sections []section
	// Read and Warnings are what was said of the traces and the runs.
	Read, Warnings []string
	// Zone names the clock, if the times are a clock's. Start is its reading at time 0, in milliseconds as if it were UTC's.
	Zone  string
	Start int64
	// Width is the seconds in each of the Columns.
	Width, Columns int
	// MostPods, MostLoad, MostWait and MostLatency are the tops of the axes, which the runs share.
	MostPods, MostLoad    int
	MostWait, MostLatency millis
	// Timed is set if latencies are shown.
	Timed bool
	Ticks []tick
	Runs  []pageRun
	// reasons is in the order of their colours.
	reasons []string
}

// millis is a time on an axis.
type millis int

// Label is the time in seconds.
func (m millis) Label() string { return fmt.Sprintf("%gs", float64(m)/1000) }

func (m millis) top() millis { return millis(axisTop(max(int(m), 999))) }

type pageRun struct {
	Name                                         string
	Settings                                     []string
	Load, Waiting, Desired, Ready, Wait, Latency string
	Reasons                                      []pageReason
	Columns                                      []column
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
	p := page{Title: display.Escaped(s.Service), Sections: s.sections(), Warnings: s.Warnings(), Width: (seconds + maxColumns - 1) / maxColumns}
	p.Columns = (seconds + p.Width - 1) / p.Width
	p.Ticks, p.Timed = ticks(p.Columns*p.Width, s.Start), s.timed()
	if _, offset := s.Start.Zone(); !s.Start.IsZero() {
		p.Zone, p.Start = strings.TrimSuffix("UTC"+s.Start.Format("Z07:00"), "Z"), (s.Start.Unix()+int64(offset))*1000
	}
	for _, service := range s.each() {
		prefix := ""
		if s.Services != nil {
			prefix = display.Escaped(service.Service) + ": "
		}
		p.add(&service, prefix)
	}
	p.MostPods, p.MostLoad, p.MostWait, p.MostLatency = axisTop(p.MostPods), axisTop(p.MostLoad), p.MostWait.top(), p.MostLatency.top()
	return pageTemplate.Execute(w, p)
}

// add draws the runs of one Service. prefix tells it from the others.
func (p *page) add(s *Simulation, prefix string) {
	if s.Input != nil {
		p.Read = append(p.Read, prefix+strings.Join(s.Input.Describe(), " "))
		for _, warning := range s.Input.Warnings {
			p.Warnings = append(p.Warnings, prefix+warning)
		}
	}
	for _, r := range s.Runs {
		columns, reasons := condense(&r.Timeline, p.Width)
		run := drawRun(&r, columns)
		run.Name = prefix + run.Name
		for _, sh := range reasons {
			if !slices.Contains(p.reasons, sh.reason) {
				p.reasons = append(p.reasons, sh.reason)
			}
			run.Reasons = append(run.Reasons, pageReason{
				Name: sh.reason, Color: reasonColors[slices.Index(p.reasons, sh.reason)%len(reasonColors)],
				Share: fmt.Sprintf("%.1f%%", 100*float64(sh.seconds)/float64(r.Timeline.Len())),
				Path:  area(columns, func(c column) int32 { return oneIf(c.Reason == sh.reason) }),
			})
		}
		for _, c := range columns {
			p.MostPods, p.MostLoad = max(p.MostPods, int(c.Desired), int(c.Ready)), max(p.MostLoad, int(c.Load))
			p.MostWait, p.MostLatency = max(p.MostWait, millis(c.Wait)), max(p.MostLatency, millis(c.Latency))
		}
		p.Runs = append(p.Runs, run)
	}
}

func drawRun(r *Run, columns []column) pageRun {
	name := map[string]string{Headroom: "Headroom", KPA: "Knative's KPA"}[r.Autoscaler]
	if r.Name != "" {
		name = r.Name + ", under " + name
	}
	return pageRun{
		Name: name, Columns: columns, Settings: append([]string{fmt.Sprint("containerConcurrency: ", r.Scenario.Slots)}, r.Annotations...),
		Wait:    area(columns, func(c column) int32 { return c.Wait }),
		Latency: area(columns, func(c column) int32 { return c.Latency }),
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
