package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
	"github.com/headroom-autoscaler/headroom/pkg/usage/cost"
)

const usageTime = "Jan 2 15:04"

func (u *usageOutput) writeTable(w io.Writer) error {
	fmt.Fprintln(w, u.heading())
	columns := []string{"SERVICE", "AUTOSCALER", "FROM", "REQUESTS", "MEAN WAIT", "P95 WAIT", "MEAN RESPONSE", "POD-HOURS", "BUSY", "SPARE"}
	withGPUs := u.hasGPUs()
	if withGPUs {
		columns = append(columns, "GPU-HOURS", "BUSY", "SPARE")
	}
	if u.price.IsSet() {
		columns = append(columns, "COST", "BUSY", "SPARE")
	}
	withCold := slices.ContainsFunc(u.Rows, func(r usage.Row) bool { return r.ColdStarts > 0 })
	withGuesses := slices.ContainsFunc(u.Rows, func(r usage.Row) bool { return r.ColdStartsAvoided > 0 || r.WrongGuessPodHours > 0 })
	if withCold || withGuesses {
		columns = append(columns, "COLD STARTS")
	}
	if withGuesses {
		columns = append(columns, "AVOIDED", "WRONG POD-HOURS")
	}
	table := newListing(w, u.everywhere, columns...)
	for i := range u.Rows {
		row := &u.Rows[i]
		cells := append(describeUsage(row), splitCells(row.PodHours, cost.FormatHours)...)
		if withGPUs {
			cells = append(cells, splitCells(row.GPUHours, cost.FormatHours)...)
		}
		if row.Cost != nil {
			cells = append(cells, splitCells(*row.Cost, u.price.Format)...)
		}
		if withCold || withGuesses {
			cells = append(cells, fmt.Sprintf("%.0f", row.ColdStarts))
		}
		if withGuesses {
			cells = append(cells, fmt.Sprintf("%.0f", row.ColdStartsAvoided), cost.FormatHours(row.WrongGuessPodHours))
		}
		table.row(row.Namespace, cells...)
	}
	return table.Flush()
}

func (u *usageOutput) heading() string {
	back, from := u.Time.Sub(u.From).Round(time.Second), u.From.Local().Format(usageTime+" MST")
	text := fmt.Sprintf("The last %s, from %s", annotation.FormatDuration(back), from)
	if u.spec.UntilSeconds > 0 {
		text = fmt.Sprintf("From %s to %s", from, u.To.Local().Format(usageTime))
	}
	if u.price.IsSet() {
		text += ", at " + u.price.String()
	}
	if back < time.Duration(u.spec.SinceSeconds-1)*time.Second {
		return text + ". The controller has no older data."
	}
	return text + "."
}

func autoscalerName(row *usage.Row) string {
	if row.Modelled {
		return row.Class + " (modelled)"
	}
	return strings.TrimSuffix(row.Class, ".autoscaling.knative.dev")
}

// describeUsage gives a row's cells before its hours.
func describeUsage(row *usage.Row) []string {
	var from string
	if !row.From.IsZero() {
		from = row.From.Local().Format(usageTime)
	}
	return append([]string{row.Service, autoscalerName(row), from, fmt.Sprintf("%.0f", row.Requests)}, timeCells(row)...)
}

// timeCells gives the mean wait, its p95 and the mean response time.
func timeCells(row *usage.Row) []string {
	var mean, p95, response string
	if row.Requests > 0 {
		mean, p95 = formatWait(row.MeanWaitSeconds), formatWait(row.P95WaitSeconds)
	}
	if row.MeanResponseSeconds != nil {
		response = formatWait(*row.MeanResponseSeconds)
	}
	if longest := wait.Bounds[len(wait.Bounds)-1]; row.P95WaitSeconds >= longest {
		p95 = ">" + formatWait(longest)
	}
	return []string{mean, p95, response}
}

// formatWait claims no more than reports of whole seconds can tell.
func formatWait(seconds float64) string {
	switch {
	case seconds < wait.Bounds[0]:
		return fmt.Sprintf("<%gs", wait.Bounds[0])
	case seconds < 10:
		return fmt.Sprintf("%.1fs", seconds)
	}
	return fmt.Sprintf("%.0fs", seconds)
}

func splitCells(s usage.Split, format func(float64) string) []string {
	return []string{format(s.Total), format(s.Busy), format(s.Spare)}
}
