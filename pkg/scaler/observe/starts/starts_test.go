package starts

import (
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func secs(n int) time.Duration { return time.Duration(n) * time.Second }

func TestStartTime(t *testing.T) {
	// pods is when each was created, and when it was ready, in seconds.
	type pods [][2]int
	for name, c := range map[string]struct {
		pods                   pods
		stored, deadline, want int
	}{
		"no start":                        {},
		"one":                             {pods: pods{{0, 90}}, want: 90},
		"the slowest of a usual spread":   {pods: pods{{0, 200}, {0, 240}, {0, 330}}, want: 330},
		"a slower start counts at once":   {pods: pods{{0, 10}, {100, 118}}, want: 18},
		"one pod was pending for an hour": {pods: pods{{0, 10}, {100, 3700}}, want: 10},
		"or for five minutes":             {pods: pods{{0, 10}, {100, 400}}, want: 10},
		"beside quick ones":               {pods: pods{{0, 10}, {0, 12}, {0, 3600}}, want: 10},
		"it was the first":                {pods: pods{{0, 3600}, {4000, 4010}}, want: 10},
		"it is the only one":              {pods: pods{{0, 3600}}, want: 600},
		"several were pending together":   {pods: pods{{0, 10}, {100, 3700}, {3710, 3720}, {900, 3800}, {2000, 4400}}, want: 10},
		"nodes are slow again":            {pods: pods{{0, 360}, {1000, 1060}, {2000, 2400}, {3000, 3060}}, want: 400},
		"an hour, twice":                  {pods: pods{{0, 3600}, {4000, 7600}}, want: 600},
		"a model with a longer deadline":  {pods: pods{{0, 900}}, deadline: 1800, want: 900},
		"slow starts are forgotten": {
			pods: pods{{0, 300}, {400, 700}, {710, 720}, {730, 740}, {750, 760}, {770, 780}, {790, 800}, {810, 820}, {830, 840}}, want: 10,
		},
		"what was stored":                {stored: 14, want: 14},
		"outlasts a quick start":         {stored: 400, pods: pods{{0, 60}}, want: 400},
		"a stored hour is capped":        {stored: 3600, want: 600},
		"and gives way to a quick start": {stored: 3600, pods: pods{{0, 10}}, want: 10},
	} {
		e := Estimate{Deadline: secs(c.deadline)}
		e.Recall(secs(c.stored))
		for _, pod := range c.pods {
			e.Observe(secs(pod[0]), secs(pod[0]), secs(pod[1]))
		}
		if got := e.Time(); got != secs(c.want) {
			t.Errorf("%s: got %v, want %v", name, got, secs(c.want))
		}
	}
}

func TestASuccessorsFirstStart(t *testing.T) {
	for name, c := range map[string]struct{ forerunner, scheduled, ready, want int }{
		"waited for room":             {forerunner: 10, scheduled: 200, ready: 210, want: 10},
		"has a larger model":          {forerunner: 10, ready: 300, want: 300},
		"both":                        {forerunner: 10, scheduled: 400, ready: 500, want: 100},
		"waited for a node, as usual": {forerunner: 390, scheduled: 360, ready: 400, want: 400},
		"is quicker":                  {forerunner: 300, ready: 20, want: 20},
	} {
		var e Estimate
		if got := e.TimeAfter(secs(c.forerunner)); got != secs(c.forerunner) {
			t.Errorf("%s: with no start it is %v", name, got)
		}
		e.Observe(0, secs(c.scheduled), secs(c.ready))
		if got := e.TimeAfter(secs(c.forerunner)); got != secs(c.want) {
			t.Errorf("%s: got %v, want %v", name, got, secs(c.want))
		}
	}
}

func TestOneShortageOfRoomAtMostDoublesTheStartTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seconds := func(label string, low, high int) time.Duration {
			return secs(rapid.IntRange(low, high).Draw(t, label))
		}
		var e Estimate
		var now, slowest time.Duration
		usual := func() {
			took := seconds("start", 1, 60)
			now, slowest = now+seconds("gap", 0, 600)+took, max(slowest, took)
			e.Observe(now-took, now-took, now)
		}
		for range rapid.IntRange(1, 20).Draw(t, "before") {
			usual()
		}
		// Every pod of the shortage is pending at this moment.
		full := now + time.Hour
		now = full + 10*time.Minute
		for range rapid.IntRange(1, 50).Draw(t, "pending") {
			e.Observe(full-seconds("before it", 300, 3600), full, full+seconds("after it", 1, 600))
		}
		for range rapid.IntRange(1, 20).Draw(t, "after") {
			if got := e.Time(); got <= 0 || got > outlier*slowest {
				t.Fatalf("it is %v, and no other start took over %v", got, slowest)
			}
			usual()
		}
	})
}
