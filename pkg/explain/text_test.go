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
