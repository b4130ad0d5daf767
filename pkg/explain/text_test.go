package explain

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rules"
)

func TestARowNeverHasAFloorAboveItsCeiling(t *testing.T) {
	r := Revision{Decision: story{policy: rules.Policy{Min: 5, Limit: 1}, phases: []phase{{3, 1}}}.facts().Decision()}
	if got := r.Row()[slices.Index(Columns, "BOUNDS")]; got != "1..1" {
		t.Errorf("the bounds are %s", got)
	}
}

func TestAFailedDeployIsNotFoldedAway(t *testing.T) {
	failed := []Problem{{Reason: RevisionFailed, Message: "It has failed."}}
	a := Answer{Revisions: []Revision{
		{Name: "shop-1", Mode: Live, Unrouted: true, Problems: failed},
		{Name: "shop-2", Mode: Live},
		{Name: "shop-3", Mode: Live, Unrouted: true, Problems: failed},
	}}
	if text := a.Text(time.UTC, false); !strings.Contains(text, "Warning: It has failed.") || !strings.HasSuffix(text, "at zero: shop-1\n") {
		t.Errorf("got:\n%s", text)
	}
}

func TestACeilingIsNotSaidToAddPods(t *testing.T) {
	a := Answer{Revisions: []Revision{{Mode: Live, Changes: []Change{{From: 3, To: 4, Rule: "MaxScale"}, {From: 4, To: 2, Rule: "MaxScale"}}}}}
	if text := a.Text(time.UTC, true); !strings.Contains(text, "3 -> 4   limited by max-scale") || !strings.Contains(text, "4 -> 2   by max-scale") {
		t.Errorf("got:\n%s", text)
	}
}
