package record

import (
	"math"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/prewarm"
)

// largest fills a series for as long as its Memory stays sound, with events that lie as far apart as they are kept.
func largest(m *prewarm.Memory, s *prewarm.Series, pods int32, period, span time.Duration) {
	events := func(n int, gap time.Duration) (all []prewarm.Event) {
		for i := range n {
			all = append(all, prewarm.Event{At: time.Duration(i-n) * gap, Pods: pods})
		}
		return all
	}
	grow := func(set func(n int)) {
		n := 2
		for set(n); m.Sound(); set(n) {
			n++
		}
		set(n - 1)
	}
	grow(func(n int) { s.Strays = events(n, span/time.Duration(n)) })
	p := prewarm.Pattern{Period: period, Cycle: 99, Seen: math.MaxInt32, Missed: math.MaxInt32, Spare: 2, Absent: [7]uint8{2, 2}}
	grow(func(n int) {
		p.Events = events(n, 2*period)
		s.Patterns = []prewarm.Pattern{p}
	})
	grow(func(n int) {
		for s.Patterns = nil; len(s.Patterns) < n; {
			s.Patterns = append(s.Patterns, p)
		}
	})
}

func TestWhatPrewarmingLearnsFitsInFourKiB(t *testing.T) {
	const day = 24 * time.Hour
	var m prewarm.Memory
	largest(&m, &m.Calls, 1, day, 4*day)
	largest(&m, &m.Rushes, 99_999, 7*day, 15*day)
	text := Encode(&Record{Prewarm: &m}, noon)
	got, err := Decode(text, noon)
	if err != nil || len(text) > 4<<10 || got.Prewarm == nil || Encode(&got, noon) != text {
		t.Errorf("%d bytes are read as %+v, %v", len(text), got.Prewarm, err)
	}
}

func TestTimesThatMakeNoSenseAreLeftOutAndTheRestStands(t *testing.T) {
	const times = `"times":[1700000000,120]`
	for _, field := range []string{
		`{"v":2,"calls":{"strays":{` + times + `}}}`,
		`{"v":1,"calls":{"strays":{"times":[1700000000,-5]}}}`,
		`{"v":1,"rushes":{"strays":{` + times + `,"pods":[1,-1]}}}`,
		`{"v":1,"calls":{"patterns":[{"period":120000,"cycle":1}]}}`,
		`{"v":1,"calls":{"patterns":[{` + times + `,"cycle":1}]}}`,
		`{"v":1,"calls":{"patterns":[{` + times + `,"period":9000000000000000000,"cycle":1}]}}`,
		`{"v":1,"calls":{"patterns":[{` + times + `,"period":120000,"cycle":2000000000}]}}`,
		`{"v":1,"calls":{"patterns":[{` + times + `,"period":120000,"cycle":1,"spare":1000}]}}`,
	} {
		got, err := Decode(`{"v":1,"replicas":4,"prewarm":`+field+`}`, noon)
		if err != nil || got.Replicas != 4 || got.Prewarm != nil {
			t.Errorf("%s: read %+v, %v", field, got, err)
		}
	}
}
