package rollout

import (
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

func TestNeedIsScaledForThePodsSize(t *testing.T) {
	four, one := demand.Sizing{Target: 2.8}, demand.Sizing{Capacity: 1, Target: 1, Slots: 1, Window: time.Minute}
	for name, c := range map[string]struct {
		from part
		to   demand.Sizing
		want int32
	}{
		"the same":                    {part{sizing: four, mean: 21, need: 8}, four, 8},
		"half the size":               {part{sizing: four, mean: 21, need: 8}, demand.Sizing{Target: 1.4}, 15},
		"twice the size":              {part{sizing: four, mean: 21, need: 8}, demand.Sizing{Target: 5.6}, 4},
		"one large pod, nearly empty": {part{sizing: demand.Sizing{Target: 70}, mean: 2, need: 1}, one, 2},
		"a load that is not known":    {part{sizing: four, need: 8}, demand.Sizing{Target: 1.4}, 15},
		"another metric":              {part{sizing: four, mean: 21, need: 8}, demand.Sizing{Metric: observe.RPS, Target: 200}, 8},
		"idle":                        {part{sizing: four}, one, 0},
	} {
		if got := podsFor(c.from.in(&c.to, c.from.need), 1); got != c.want {
			t.Errorf("%s: got %d pods, want %d", name, got, c.want)
		}
	}
}
