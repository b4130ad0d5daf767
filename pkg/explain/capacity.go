package explain

import (
	"fmt"
	"strconv"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
)

// Futile is what is said while answers are slow, and a trial of more pods has failed.
const Futile = "answers are slower than they have been, and more pods did not help: the time goes elsewhere, as to a database, or the requests have changed"

// atCapacity is the demand of pods that slow as they fill.
func (f *Facts) atCapacity() string {
	l, z := &f.Plan.Load, &f.Settings.Sizing
	if l.Found.Most > 0 {
		return fmt.Sprintf("%s, and answers have turned slow: trying %s, to see whether they help", describeLoad(z.Metric, l.Newest), pods(l.Pods))
	}
	text := fmt.Sprintf("a pod manages about %s requests a second; %s are arriving: %s", twoDigits(l.Found.Capacity), twoDigits(l.Rate), pods(l.Pods))
	utilization := min(1, z.Target/z.Capacity)
	switch {
	case l.Pods == demand.Pods(l.Rate, l.Found.Capacity*utilization):
		return fmt.Sprintf("%s, at up to %.0f%% of that", text, 100*utilization)
	case l.Held > 0:
		return text + ", kept for a recent peak"
	}
	return text + ", for the newest arrivals"
}

// twoDigits shows a rate that is known only roughly.
func twoDigits(x float64) string {
	if x >= 10 {
		return strconv.FormatFloat(x, 'f', 0, 64)
	}
	return strconv.FormatFloat(x, 'g', 2, 64)
}
