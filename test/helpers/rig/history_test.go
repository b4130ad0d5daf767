package rig

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestSinceStartsWithTheCountThenInForce(t *testing.T) {
	history := History{{time.Unix(10, 0), 1}, {time.Unix(20, 0), 4}, {time.Unix(30, 0), 0}}
	for since, want := range map[int64][]int{5: {1, 4, 0}, 19: {1, 4, 0}, 20: {4, 0}, 99: {0}} {
		if diff := cmp.Diff(want, history.Since(time.Unix(since, 0)).Counts()); diff != "" {
			t.Errorf("since %d (-want +got):\n%s", since, diff)
		}
	}
}
