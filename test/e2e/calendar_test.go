//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

func TestOverrideKeepsToItsCalendar(t *testing.T) {
	r := rig.New(t)
	shop := r.Service("shop").Set("min-scale", "1").Create()
	today := time.Now().UTC().Truncate(24 * time.Hour)
	floor := func(cron, except string) {
		applyOverride(r, "floor", fmt.Sprintf(`target: {service: shop}, minScale: 2, window: {cron: %q, duration: 1h, lead: 0s, except: [%s]}`, cron, except))
	}
	holidays := today.AddDate(0, 0, -1).Format(time.DateOnly) + ".." + today.AddDate(0, 0, 1).Format(time.DateOnly)

	floor("*/30 * * * *", "2020-12-24, "+holidays)
	if next := waitOverride(r, "floor", "Scheduled").NextOpening; next == nil || !next.Time.Equal(today.AddDate(0, 0, 2)) {
		t.Errorf("it next opens at %v, want the first midnight after %s", next, holidays)
	}
	floor("0 8 L * *", holidays)
	if next := waitOverride(r, "floor", "Scheduled").NextOpening; next == nil || next.UTC().AddDate(0, 0, 1).Day() != 1 {
		t.Errorf("it next opens at %v, want the last day of a month", next)
	}
	shop.Revision.WaitPods(1)

	floor("*/30 * * * *", "2020-12-24")
	waitOverride(r, "floor", "Active")
	shop.Revision.WaitPods(2)
}
