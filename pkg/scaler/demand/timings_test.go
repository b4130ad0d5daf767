package demand

import (
	"testing"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
)

func TestEachAnswerInThePodsHistogramsCountsOnce(t *testing.T) {
	var got timings
	for _, round := range []struct {
		name  string
		pods  map[string]float64
		fresh float64
	}{
		{"what came before the first round is left out", map[string]float64{"a": 500}, 0},
		{"a new pod counts from its start", map[string]float64{"a": 510, "b": 3}, 13},
		{"a pod does not answer", map[string]float64{"b": 5}, 2},
		{"it answers again", map[string]float64{"a": 530, "b": 5}, 20},
		{"its app has restarted", map[string]float64{"a": 4}, 4},
		{"none answers", nil, 0},
	} {
		read := map[string]observe.Histogram{}
		for pod, count := range round.pods {
			read[pod] = observe.Histogram{Bounds: []float64{1}, Counts: []float64{count, 0}}
		}
		if fresh := got.since(read).Total(); fresh != round.fresh {
			t.Errorf("%s: %v new answers, want %v", round.name, fresh, round.fresh)
		}
	}
	for range forgetAfter {
		got.since(nil)
	}
	if len(got.pods) > 0 {
		t.Errorf("%d pods are remembered long after they have gone", len(got.pods))
	}
}
