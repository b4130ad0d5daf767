package scaler_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Whatever went before, an unreadable gauge lowers no count, work keeps its pods, and a Revision with nothing to do sleeps.
func TestWhatAlwaysHoldsWithExtraMeasures(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		pick := func(lines ...string) string { return lines[random.IntN(len(lines))] }
		w, story := newWorld(), []string{}
		do := func(lines ...string) {
			t.Helper()
			for _, line := range lines {
				story = append(story, line)
				if err := w.do(line); err != nil {
					t.Fatalf("seed %d: %v, after:\n%s", seed, err, strings.Join(story, "\n"))
				}
			}
		}
		do("set extra-metrics: jobs=2, memory=80%", "set max-scale: 30", "pods 1",
			pick("set metric: cpu", "set metric: concurrency"),
			pick("set scale-range: 30-75", "set activation-scale: 2", "set scale-down-delay: 30s", "set window: 6s"))
		for range 12 {
			do(fmt.Sprint(pick("load ", "gauge ", "silent "), pick("0", "1", "3", "9")), "cpu "+pick("0", "50", "400"),
				fmt.Sprintf("for %ds: pods <= 30", 1+random.IntN(60)))
		}

		do("load 1", "after 15s: pods >= 1", "silent 99", "after 3s: fault GaugeUnreadable")
		do(fmt.Sprint("for 2m: pods >= ", w.plan.Replicas))
		do("silent 0", "gauge 5", "load 0", "within 20s: pods >= 3", "for 5m: pods >= 3")
		do("gauge 0", pick("silent 0", "silent 1", "silent 99"), "cpu 400", "within 20m: pods 0, asleep true")
	}
}
