package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

// writeSteps has a line for each step of each row in which there was a pod or a request.
func (u *usageOutput) writeSteps(w io.Writer) error {
	fmt.Fprintln(w, u.heading())
	table := newListing(w, u.everywhere, "SERVICE", "AUTOSCALER", "FROM", "FOR", "REQUESTS", "LOAD", "PEAK", "READY", "STARTING",
		"MEAN WAIT", "P95 WAIT", "MEAN RESPONSE", "TIME SLOW", "RULE")
	for i := range u.Rows {
		row := &u.Rows[i]
		for j := range row.Steps {
			s := &row.Steps[j]
			cells := []string{
				row.Service, autoscalerName(row), s.From.Local().Format(usageTime), annotation.FormatDuration(s.To.Sub(s.From).Round(time.Second)),
				fmt.Sprintf("%.0f", s.Requests), formatMean(s.MeanLoad), formatMean(s.PeakLoad), formatMean(s.ReadyPods), formatMean(s.StartingPods),
			}
			cells = append(cells, timeCells(&usage.Row{
				Requests: s.Requests, MeanWaitSeconds: s.MeanWaitSeconds, P95WaitSeconds: s.P95WaitSeconds, MeanResponseSeconds: s.MeanResponseSeconds,
			})...)
			table.row(row.Namespace, append(cells, annotation.FormatDuration(time.Duration(s.SlowSeconds)*time.Second), s.Rule)...)
		}
	}
	return table.Flush()
}

func formatMean(x float64) string {
	if x == 0 || x >= 99.95 {
		return fmt.Sprintf("%.0f", x)
	}
	return fmt.Sprintf("%.1f", x)
}
