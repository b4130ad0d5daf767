package explain

import (
	"fmt"
	"strings"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
)

// queue says how many requests wait, and which way that is going.
func queue(o *demand.Outlook) string {
	if Round(o.Waiting) < 1 {
		return ""
	}
	going := map[demand.Direction]string{demand.Growing: ", and the queue is growing", demand.Shrinking: ", and the queue is shrinking"}
	return fmt.Sprintf(" (%.0f waiting%s)", o.Waiting, going[o.Queue])
}

// beliefs says what the estimate takes requests and pods to be like, as far as it knows.
func beliefs(o *demand.Outlook) string {
	// With requests of unknown length, the start time matters only while pods are short.
	if o.ServiceTime == 0 && (o.StartTime == 0 || o.Waiting == 0 && o.Starting == 0) {
		return ""
	}
	var parts []string
	if o.ServiceTime > 0 {
		parts = append(parts, "requests take "+timeTaken(o.ServiceTime))
	}
	if o.StartTime > 0 {
		parts = append(parts, "pods start in "+timeTaken(o.StartTime))
	}
	switch {
	case o.Starting == 1:
		parts = append(parts, "1 pod is on its way")
	case o.Starting > 1:
		parts = append(parts, fmt.Sprintf("%d pods are on their way", o.Starting))
	}
	return "; " + strings.Join(parts, ", ")
}

// timeTaken shows a time to about two digits.
func timeTaken(d time.Duration) string {
	switch {
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(1, d.Round(time.Millisecond).Milliseconds()))
	case d < 10*time.Second:
		return number(d.Round(100*time.Millisecond).Seconds()) + " s"
	}
	return fmt.Sprintf("%.0f s", d.Seconds())
}
