package scaler_test

import (
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

// succession is what outlives the leader: the record, and a standby if there is one.
type succession struct {
	stored  scaler.Memory
	standby *scaler.Scaler
}

func (w *world) succeed(verb string) error {
	if err := w.begin(); err != nil {
		return err
	}
	if verb == "lose-record" {
		lostAt := w.now
		w.stored = scaler.Memory{LostAt: &lostAt}
		return nil
	}
	found := scaler.Found{Phase: w.plan.Phase, Initialized: w.plan.Initialized, Serve: w.plan.Serve}
	if w.standby == nil {
		w.standby = scaler.Recover(w.now, *w.scaler.Settings(), found, w.stored, w.scaler.Replicas())
	}
	if verb == "takeover" {
		w.standby.Configure(*w.scaler.Settings())
		w.standby.TakeOver(w.now, found, w.stored, w.scaler.Replicas())
		w.scaler, w.standby = w.standby, nil
	}
	return nil
}

// follow stores the leader's record, and steps the standby, which scrapes no pod.
func (w *world) follow(seen scaler.World) {
	if !w.facts["record-lagging"] {
		w.stored = w.scaler.Memory(w.now, w.scaler.Replicas())
	}
	if w.standby != nil {
		w.standby.Configure(*w.scaler.Settings())
		w.standby.Scaled(w.now, w.scaler.Replicas())
		w.standby.Scraped(w.now, observe.Scrape{})
		alone(w.standby, w.now, seen)
	}
}
