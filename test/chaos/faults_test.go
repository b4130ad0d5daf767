//go:build e2e

package chaos

import (
	"slices"
	"time"

	"github.com/headroom-autoscaler/headroom/test/chaos/history"
	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const (
	controllers   = rig.Controller
	relays        = "headroom-relay"
	webhooks      = "headroom-webhook"
	activators    = "activator"
	kpaDeployment = "autoscaler"
)

// fault is one way to break things. One with an undo lasts from shortest to longest seconds.
type fault struct {
	name              string
	targets           func(*run, int) []pod
	cause, undo       func(*run, pod) error
	shortest, longest float64
	// silences is set where no report can reach a controller while it lasts.
	silences bool
	harm     history.Harm
}

// The decks are dealt at once, so faults overlap. Each is dealt in order first, and a short run meets its first few.
var (
	controlFaults = []fault{
		{name: "stop the leader", targets: leader, cause: remove},
		{name: "kill the leader", targets: leader, cause: signal("KILL")},
		{name: "pause the leader", targets: leader, cause: signal("STOP"), undo: signal("CONT"), shortest: 12, longest: 18},
		{name: "kill both controllers", targets: all(controllers), cause: signal("KILL")},
		{name: "stall the leader", targets: leader, cause: signal("STOP"), undo: signal("CONT"), shortest: 3, longest: 9},
		{name: "replace both controllers", targets: all(controllers), cause: remove},
		{name: "kill a controller", targets: one(controllers), cause: signal("KILL")},
	}
	webhookFaults = []fault{
		{name: "hang the webhooks", targets: all(webhooks), cause: signal("STOP"), undo: signal("CONT"), shortest: 8, longest: 20},
		{name: "kill the webhooks", targets: all(webhooks), cause: signal("KILL")},
		{name: "replace the webhooks", targets: all(webhooks), cause: remove},
	}
	pathFaults = []fault{
		{name: "pause both relays", targets: all(relays), cause: signal("STOP"), undo: signal("CONT"), shortest: 8, longest: 12, silences: true, harm: history.NoRelay},
		{name: "stop the API server", targets: named("kube-apiserver"), cause: apiServerVerb("stop"), undo: apiServerVerb("start"), shortest: 1, longest: 10, harm: history.AnyRequest},
		{name: "kill a relay", targets: one(relays), cause: signal("KILL")},
		{name: "pause a relay", targets: one(relays), cause: signal("STOP"), undo: signal("CONT"), shortest: 5, longest: 25},
		{name: "kill both relays", targets: all(relays), cause: signal("KILL"), harm: history.NoRelay},
		{name: "replace a relay", targets: one(relays), cause: remove},
		{name: "replace both relays", targets: all(relays), cause: remove, harm: history.NoRelay},
	}
	servingFaults = []fault{
		// It lasts until they have turned unready, which takes 25 s, and ends before they are restarted for it.
		{name: "hang every activator", targets: all(activators), cause: signal("STOP"), undo: signal("CONT"), shortest: 36, longest: 45, harm: history.ProxiedRequest},
		{name: "revert the selector", targets: named(kpaDeployment), cause: revertSelector, harm: history.Revert},
		{name: "replace an activator", targets: one(activators), cause: remove, harm: history.ProxiedRequest},
		{name: "restart the stock autoscaler", targets: all(kpaDeployment), cause: remove},
		{name: "kill an activator", targets: one(activators), cause: signal("KILL"), undo: awaitRestart, shortest: 1, longest: 1, harm: history.ProxiedRequest},
		{name: "hang an activator", targets: one(activators), cause: signal("STOP"), undo: signal("CONT"), shortest: 5, longest: 40, harm: history.ProxiedRequest},
	}
	deploys = []fault{{name: "deploy", targets: named(deployed), cause: editTemplate}}
)

// dealServingFaults spends the first half of the run with one activator, and the second with three.
func (r *run) dealServingFaults() {
	if *own {
		return
	}
	r.deal(servingFaults, newDice(102), 36, *duration/2)
	if r.now() >= *duration || len(r.choose(servingFaults)) == 0 {
		return
	}
	if err := addActivators(r); err != nil {
		r.Logf("could not add activators: %v", err)
	}
	r.sleep(10 * time.Second) // For them to start, where the API server lets them.
	r.deal(servingFaults, newDice(103), 36, *duration)
}

// deal causes one fault after another until the end, with gaps of half of longest seconds up to all of it.
func (r *run) deal(deck []fault, d dice, longest float64, end time.Duration) {
	deck = r.choose(deck)
	gap := d.seconds(4, 8)
	for len(deck) > 0 {
		for _, f := range deck {
			if !r.sleepWithin(gap, end) {
				return
			}
			r.inflict(f, f.targets(r, d.IntN(6)), d.seconds(f.shortest, f.longest))
			gap = d.seconds(longest/2, longest)
		}
		d.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	}
}

// choose returns a copy of a deck, with only the faults that the run was asked for.
func (r *run) choose(deck []fault) []fault {
	return slices.DeleteFunc(slices.Clone(deck), func(f fault) bool {
		return !r.chosen.MatchString(f.name) || *own && f.harm.ReachesRequests()
	})
}

// inflict records what it did, which may be less than it tried: a target can be down already.
func (r *run) inflict(f fault, targets []pod, length time.Duration) {
	done := history.Fault{Name: f.name, Harm: f.harm, Span: history.Span{From: r.now()}}
	var hit []pod
	for _, target := range targets {
		if err := f.cause(r, target); err != nil {
			r.Logf("could not %s: %v", f.name, err)
		} else {
			hit = append(hit, target)
		}
	}
	if len(hit) == 0 {
		return
	}
	r.Logf("at %.1fs: %s %v for %s", done.From.Seconds(), f.name, hit, length.Round(100*time.Millisecond))
	if f.undo != nil {
		inForce := r.now()
		time.Sleep(length)
		if f.silences && slices.Equal(hit, f.targets(r, 0)) {
			done.NoReports = &history.Span{From: inForce, To: r.now()}
		}
		for _, target := range hit {
			if err := f.undo(r, target); err != nil {
				r.T.Errorf("undoing %q: %v", f.name, err)
			}
		}
	}
	done.To = r.now()
	r.record(func(h *history.History) { h.Faults = append(h.Faults, done) })
}
