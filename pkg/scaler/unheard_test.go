package scaler_test

import (
	"fmt"
	"math"
	"testing"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestUnheardPodsGrowToTheLoadAndLittleBeyond(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		slots := rapid.SampledFrom([]int{1, 2, 4, 10, 80}).Draw(t, "slots")
		pods := rapid.IntRange(1, 5).Draw(t, "pods")
		requests := rapid.IntRange(pods*slots, 40*slots).Draw(t, "requests")
		needed := math.Ceil(float64(requests) / float64(slots))
		// The last step begins from pods that were nine tenths full.
		most := math.Ceil(1.5 * math.Floor(needed/0.9))
		w := newWorld()
		for _, line := range []string{
			fmt.Sprint("concurrency ", slots),
			fmt.Sprintf("start-time %ds", rapid.IntRange(1, 30).Draw(t, "start")),
			"set target-burst-capacity: -1",
			fmt.Sprint("pods ", pods),
			fmt.Sprint("load ", pods*slots),
			"at 10s: gap none",
			"now unheard",
			fmt.Sprint("load ", requests),
			fmt.Sprint("within 6m: ready >= ", needed),
			fmt.Sprintf("for 2m: pods >= %v, pods <= %v", needed, most),
		} {
			if err := w.do(line); err != nil {
				t.Fatalf("%s: at %v: %v", line, w.now, err)
			}
		}
	})
}
