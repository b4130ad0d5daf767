package explain

import (
	"strings"
	"testing"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

func TestAStandbyClaimsAPodOnlyIfItHasOne(t *testing.T) {
	for _, newer := range []string{"", "shop-00003"} {
		for replicas := range int32(2) {
			var f Facts
			f.Plan.Replicas, f.Plan.Role.Progress = replicas, rollout.Progress{Stage: rollout.Standby, Other: newer}
			if text := f.Decision().Rollout.Text; strings.Contains(text, "keeps one") != (replicas == 1) {
				t.Errorf("with %s: %q", pods(replicas), text)
			}
		}
	}
}
