package main

import (
	"strings"
	"testing"

	"github.com/headroom-autoscaler/headroom/test/helpers/traffic"
)

// smallSweep plays one in so many of a seed's cases, so that every kind meets several kinds of pod.
func smallSweep(t *testing.T, worlds []world, oneIn int) (s score) {
	t.Helper()
	for kind := range traffic.Kinds {
		for i, c := range sweepCases(7, kind, worlds) {
			if (i+kind)%oneIn != 0 {
				continue
			}
			if err := c.play(t.Context(), &s); err != nil {
				t.Fatal(err)
			}
		}
	}
	return s
}

func TestASmallSweepIsCheapAndSeldomLoses(t *testing.T) {
	if s := smallSweep(t, simpleWorlds, 5); len(s.losses) > 3 || s.cost() > 0.7 {
		t.Errorf("%d cases cost %.2f of the KPA's pod-seconds, and these were losses:\n%s", s.cases, s.cost(), strings.Join(s.losses, "\n"))
	}
}

func TestASmallSweepOfSlowingAppsAndRetries(t *testing.T) {
	if s := smallSweep(t, hardWorlds, 7); len(s.losses) > 3 || s.cost() > 0.75 {
		t.Errorf("%d cases cost %.2f of the KPA's pod-seconds, and these were losses:\n%s", s.cases, s.cost(), strings.Join(s.losses, "\n"))
	}
}
