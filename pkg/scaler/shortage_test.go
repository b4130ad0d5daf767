package scaler

import (
	"slices"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

// Pods show one by one, so some of those that were given up may first be seen after another was refused.
func TestOnlyAPodWithANodeRaisesTheRoomThatWasFound(t *testing.T) {
	seen := []World{
		{Shortage: rollout.NoNode, Placed: 2, Unbound: 1},
		{Shortage: rollout.NoNode, Placed: 1},
		{Shortage: rollout.NoNode, Placed: 3, Unbound: 2},
		{Placed: 3, Unbound: 2},
		{Shortage: rollout.NoNode, Placed: 1},
		{Shortage: rollout.NoNode, Placed: 3, Unbound: 1},
	}
	want := []int32{2, 1, 1, 1, 1, 2}

	var (
		c cramp
		l launch
	)
	set := *newQueueing().Settings()
	for name, fit := range map[string]func(*World) int32{
		"a forecast's pods": func(w *World) int32 { return c.fit(5, w, false) },
		"a new Revision's spare pods": func(w *World) int32 {
			l.observe(time.Second, &set, w, true)
			b, _ := l.ceiling(time.Second, &set, &rules.Decision{}, 0, true)
			return b.Pods
		},
	} {
		var got []int32
		for _, w := range seen {
			w.Incomplete = true
			got = append(got, fit(&w))
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: it asks for %v, want %v", name, got, want)
		}
	}
}
