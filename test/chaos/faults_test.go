//go:build e2e

package chaos

import (
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/chaos/history"
	"github.com/headroom-autoscaler/headroom/test/internal/rig"
)

const (
	controllers = rig.Controller
	relays      = "headroom-relay"
	webhooks    = "headroom-webhook"
)

// fault is one way to break things. One with an undo lasts from shortest to longest seconds.
type fault struct {
	name              string
	targets           func(*run, int) []pod
	cause, undo       func(*run, pod) error
	shortest, longest float64
	// blinds is set where no report can reach a controller while it lasts.
	blinds, foreign bool
}

// Two decks are dealt at once, so faults overlap. Each is dealt in order first, and a short run meets its first few.
var (
	controlFaults = []fault{
		{name: "stop the leader", targets: leader, cause: remove},
		{name: "kill the leader", targets: leader, cause: signal("KILL")},
		{name: "pause the leader", targets: leader, cause: signal("STOP"), undo: signal("CONT"), shortest: 12, longest: 18},
		{name: "kill both controllers", targets: all(controllers), cause: signal("KILL")},
		{name: "stall the leader", targets: leader, cause: signal("STOP"), undo: signal("CONT"), shortest: 3, longest: 9},
		{name: "kill the webhooks", targets: all(webhooks), cause: signal("KILL")},
		{name: "replace both controllers", targets: all(controllers), cause: remove},
		{name: "kill a controller", targets: one(controllers), cause: signal("KILL")},
	}
	pathFaults = []fault{
		{name: "pause both relays", targets: all(relays), cause: signal("STOP"), undo: signal("CONT"), shortest: 8, longest: 12, blinds: true},
		{name: "stop the API server", targets: apiServer, cause: apiServerVerb("stop"), undo: apiServerVerb("start"), shortest: 1, longest: 10, foreign: true},
		{name: "kill a relay", targets: one(relays), cause: signal("KILL")},
		{name: "pause a relay", targets: one(relays), cause: signal("STOP"), undo: signal("CONT"), shortest: 5, longest: 25},
		{name: "kill both relays", targets: all(relays), cause: signal("KILL")},
		{name: "replace a relay", targets: one(relays), cause: remove},
	}
)

// deal causes one fault after another, with gaps of half of longest seconds up to all of it.
func (r *run) deal(deck []fault, d dice, longest float64) {
	deck = slices.Clone(deck)
	gap := d.seconds(4, 8)
	for {
		for _, f := range deck {
			if !r.sleep(gap) {
				return
			}
			r.inflict(f, f.targets(r, d.IntN(2)), d.seconds(f.shortest, f.longest))
			gap = d.seconds(longest/2, longest)
		}
		d.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
	}
}

// inflict records what it did, which may be less than it tried: a target can be down already.
func (r *run) inflict(f fault, targets []pod, length time.Duration) {
	done := history.Fault{Name: f.name, Foreign: f.foreign, Span: history.Span{From: r.now()}}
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
		if f.blinds && slices.Equal(hit, f.targets(r, 0)) {
			done.Blind = &history.Span{From: inForce, To: r.now()}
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

type pod struct{ namespace, name string }

func (p pod) String() string { return p.name }

func all(app string) func(*run, int) []pod {
	namespace := rig.SystemNamespace
	if app == relays {
		namespace = rig.ServingNamespace
	}
	return func(r *run, _ int) []pod {
		r.mu.Lock()
		defer r.mu.Unlock()
		var pods []pod
		for _, name := range slices.Sorted(maps.Keys(r.pods[app])) {
			pods = append(pods, pod{namespace, name})
		}
		return pods
	}
}

func one(app string) func(*run, int) []pod {
	return func(r *run, choice int) []pod {
		pods := all(app)(r, choice)
		if len(pods) == 0 {
			return nil
		}
		return []pod{pods[choice%len(pods)]}
	}
}

func leader(r *run, _ int) []pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return []pod{{rig.SystemNamespace, r.leader}}
}

func apiServer(*run, int) []pod { return []pod{{name: "kube-apiserver"}} }

func (r *run) cluster(args ...string) error {
	if output, err := r.Command(r.Ctx, "hack/cluster", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func signal(name string) func(*run, pod) error {
	return func(r *run, p pod) error { return r.cluster("signal", p.namespace, p.name, name) }
}

func apiServerVerb(verb string) func(*run, pod) error {
	return func(r *run, _ pod) error { return r.cluster("apiserver", verb) }
}

// remove deletes a pod gracefully, waiting for the API server if it is away.
func remove(r *run, p pod) error {
	for {
		err := r.Kube.CoreV1().Pods(p.namespace).Delete(r.Ctx, p.name, metav1.DeleteOptions{})
		if err == nil || apierrors.IsNotFound(err) || !r.sleep(time.Second) {
			return err
		}
	}
}
