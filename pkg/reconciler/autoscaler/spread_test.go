package autoscaler

import (
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/source"
)

func roundOf(readings ...source.Reading) source.Round {
	round := source.Round{Readings: map[string]source.Reading{}}
	for i, reading := range readings {
		round.Readings[fmt.Sprint("pod-", i)] = reading
	}
	return round
}

func TestWaitsBesideRoom(t *testing.T) {
	for name, c := range map[string]struct {
		limit float64
		pods  []source.Reading
		want  bool
	}{
		"one waits, and a pod is idle":  {1, []source.Reading{{Concurrency: 2}, {}}, true},
		"one waits, and a slot is free": {10, []source.Reading{{Concurrency: 11}, {Concurrency: 9}}, true},
		"packed up to the limit":        {2, []source.Reading{{Concurrency: 2}, {}}, false},
		"every pod is full":             {1, []source.Reading{{Concurrency: 3}, {Concurrency: 1}}, false},
		"a moment's overlap":            {1, []source.Reading{{Concurrency: 1.1}, {}}, false},
		"no limit":                      {0, []source.Reading{{Concurrency: 50}, {}}, false},
		"sent past the activator":       {1, []source.Reading{{Concurrency: 3, DirectConcurrency: 2}, {}}, false},
	} {
		if got := waitsBesideRoom(roundOf(c.pods...), c.limit); got != c.want {
			t.Errorf("%s: got %t, want %t", name, got, c.want)
		}
	}
}

func TestCrowdingIsToldWhileItRecurs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			s       spread
			changes atomic.Int32
		)
		pa := &v1alpha1.PodAutoscaler{Spec: v1alpha1.PodAutoscalerSpec{ContainerConcurrency: 1}}
		see := func(rounds int) {
			for range rounds {
				time.Sleep(crowdedMemory - time.Second)
				s.scraped(pa, roundOf(source.Reading{Concurrency: 2}, source.Reading{}), func() { changes.Add(1) })
			}
		}
		want := func(ok bool, changed int32) {
			t.Helper()
			synctest.Wait()
			if e := s.explain(pa); e.ok != ok || changes.Load() != changed {
				t.Fatalf("got %+v after %d changes, want ok %t after %d", e, changes.Load(), ok, changed)
			}
		}
		see(crowdedRounds - 1)
		want(true, 0)
		see(1)
		want(false, 1)
		see(5)
		want(false, 1)
		time.Sleep(crowdedMemory)
		want(true, 2)
		if len(s.crowded) > 0 {
			t.Errorf("it still holds %v", s.crowded)
		}
	})
}
