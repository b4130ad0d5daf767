//go:build e2e

package e2e

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/utils/ptr"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

const (
	maxScaleKey  = "autoscaling.knative.dev/max-scale"
	originalsKey = "autoscaling.knative.dev/headroom-originals"
)

func waitMaxScale(r *rig.Rig, revision *rig.Revision, want string) {
	r.T.Helper()
	r.Eventually("max-scale is "+want, func() error { return rig.Equal(revision.Object().Annotations[maxScaleKey], want) })
}

// waitCeilings waits for the ceilings in an override's status, by Revision.
func waitCeilings(r *rig.Rig, name, conflict string, want map[string]int32) {
	r.T.Helper()
	r.Eventually(fmt.Sprint("the ceilings are ", want), func() error {
		got := map[string]int32{}
		for _, revision := range waitOverride(r, name, "Active", conflict).Revisions {
			got[revision.Name] = ptr.Deref(revision.MaxScale, 0)
		}
		return rig.Equal(fmt.Sprint(got), fmt.Sprint(want))
	})
}

func TestOverrideWithASelectorOnlyTightens(t *testing.T) {
	r := rig.New(t)
	ours := r.Service("ours").Set("min-scale", "1", "max-scale", "1").Create().Revision
	tight := r.Service("tight").KPA().Set("initial-scale", "0", "max-scale", "1").Create().Revision
	loose := r.Service("loose").KPA().Set("initial-scale", "0", "max-scale", "20").Create().Revision
	r.Run("kubectl", "-n", r.Namespace, "label", "ksvc", "--all", "team=a")
	set := "override set -n " + r.Namespace + " -l team=a --max 10"

	operate(r, set, "It only tightens")
	waitCeilings(r, "team-a", "Conflict=False/OwnBoundsKept", map[string]int32{ours.Name: 1, tight.Name: 1, loose.Name: 10})
	waitMaxScale(r, loose, "10")
	r.Consistently(time.Second, "the lower ceiling", func() error { return rig.Equal(tight.Object().Annotations[maxScaleKey], "1") })
	waitSays(r, "override list team-a", "ceiling of 1 stays")

	operate(r, set+" --replace", "max 10 (replace)")
	waitCeilings(r, "team-a", "Conflict=False/OwnBoundsLoosened", map[string]int32{ours.Name: 10, tight.Name: 10, loose.Name: 10})
	waitMaxScale(r, tight, "10")
	waitSays(r, "explain ours", "override team-a")

	r.Run("kubectl", "-n", r.Namespace, "label", "ksvc/tight", "team-")
	waitMaxScale(r, tight, "1")
}

func TestOverrideOutlastsTamperingWithItsRecord(t *testing.T) {
	r := rig.New(t)
	revision := r.Service("shop").KPA().Set("initial-scale", "0", "max-scale", "8").Create().Revision
	annotate := func(change string) {
		r.Run("kubectl", "-n", r.Namespace, "annotate", "--overwrite", "revision/"+revision.Name, change)
	}
	original := revision.Object().Annotations

	// No controller has ever seen a record of this Revision.
	annotate(originalsKey + "=oops")
	applyOverride(r, "cap", "target: {service: shop}, maxScale: 2")
	waitMaxScale(r, revision, "2")
	r.WaitEvent(revision.Name, "OriginalsLost")
	held := revision.Object().Annotations

	for _, change := range []string{"=oops", "-", fmt.Sprintf(`={"v":1,"changes":{%q:{"was":"900","set":"2"}}}`, maxScaleKey)} {
		annotate(originalsKey + change)
		waitAnnotations(r, revision, held)
	}
	deleteOverride(r, "cap")
	waitAnnotations(r, revision, original)
}
