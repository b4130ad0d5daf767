package demand

import (
	"math"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// findWork tells the work that arrives from the trouble that this Revision has with it.
// A backlog stays behind when traffic moves, so only the work can size another Revision.
//
// Take 10 requests a second, of 0.5 s each, of which 300 wait. The work is 5.
func (e *estimator) findWork(z Sizing, newest flow, d *Estimate) {
	d.Work, d.Offered, d.Arriving = d.Newest, d.Newest, d.Pods
	if z.Metric == observe.RPS {
		return
	}
	service := e.serviceTime.mean()
	if d.Outlook.Waiting > 0 && !math.IsInf(service, 1) {
		d.Offered = min(d.Newest, newest.rate*service)
	}
	switch d.Queued = d.Outlook.Waiting > 0 || e.seconds < e.queuedUntil; {
	case e.stall.stalled:
		d.Work, d.Arriving = e.stall.work, Pods(e.stall.work, z.Target)
	case d.Queued && !math.IsInf(service, 1):
		d.Work = d.Offered
		mean := min(d.Mean, e.window.mean().rate*service)
		d.Arriving = max(Pods(mean, z.Target), Pods(e.rates.value()*service, z.Capacity), min(d.Pods, 1))
	}
}
