package rollout

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

func TestDivisionKeepsTheTotalAndNeverLowersAShare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		split, left := Split{}, int64(100)
		for i := 0; left > 0; i++ {
			split[fmt.Sprint(i)] = rapid.Int64Range(1, left).Draw(t, "percent")
			left -= split[fmt.Sprint(i)]
		}
		total, oneEach := rapid.Int32Range(0, 400).Draw(t, "total"), rapid.Bool().Draw(t, "oneEach")
		shares, more := split.divide(total, oneEach), split.divide(total+1, oneEach)
		sum, want := 0, int(total)
		for name, pods := range shares {
			if sum += int(pods); more[name] < pods || oneEach && pods == 0 {
				t.Fatalf("%d gives %v, and one more gives %v", total, shares, more)
			}
		}
		if oneEach {
			want = max(want, len(split))
		}
		if sum != want {
			t.Fatalf("%d gives %v", total, shares)
		}
	})
}

func TestTotalsAreDividedOverTheSplit(t *testing.T) {
	canary := Route{Present: Split{"old": 90, "new": 10, "tagged": 0}, Pinned: Split{"old": 90, "tagged": 0}, Latest: 10, Candidates: []string{"new"}}
	deploy := Route{Present: Split{"old": 100}, Latest: 100, Candidates: []string{"old", "new"}}
	for _, c := range []struct {
		route          *Route
		revision, want string
	}{
		{&canary, "old", "9 18 1"}, {&canary, "new", "1 2 1"}, {&canary, "tagged", "0 20 0"},
		{&deploy, "old", "10 20 2"}, {&deploy, "new", "10 20 2"},
	} {
		p := rules.Policy{Min: 10, Max: 20, Buffer: rules.Buffer{Pods: 2}}
		c.route.Divide(c.revision, &p)
		if got := fmt.Sprint(p.Min, p.Max, p.Buffer.Pods); got != c.want {
			t.Errorf("%s of %v: floor, ceiling and buffer are %s, want %s", c.revision, c.route.Present, got, c.want)
		}
	}
}
