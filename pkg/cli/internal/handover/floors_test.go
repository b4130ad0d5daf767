package handover

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

func TestAFloorThatAReleaseLeftIsTakenOff(t *testing.T) {
	const prefix = "autoscaling.knative.dev/"
	stored, err := os.ReadFile("../../../../test/released/testdata/473a3b8/migration.json")
	if err != nil {
		t.Fatal(err)
	}
	revision := &servingv1.Revision{}
	revision.Annotations = map[string]string{prefix + "min-scale": "5", prefix + "headroom-migration": string(stored)}
	want := &Edit{Kind: kindRevision, Changes: Changes{
		prefix + "headroom-migration": nil, prefix + "min-scale": nil, prefix + "activation-scale": ptr.To("2"),
	}}
	if diff := cmp.Diff(want, releaseOf(revision)); diff != "" {
		t.Errorf("the edit (-want +got):\n%s", diff)
	}
}

func TestAFloorFitsTheRevisionAndComesOffAgain(t *testing.T) {
	overridden := func(has string, e override.Effect) map[string]string {
		return originals.Rewrite(keys(has), &e, annotation.DefaultCluster().Autoscaler)
	}
	for name, c := range map[string]struct {
		has  map[string]string
		pods int32
		want string
	}{
		"one pod":                     {keys(""), 1, ""},
		"its own floor is as high":    {keys("min-scale=5"), 5, ""},
		"its own floor is lower":      {keys("min-scale=2 activation-scale=3"), 5, "5"},
		"an old spelling":             {keys("minScale=2"), 5, "5"},
		"its own ceiling":             {keys("max-scale=3"), 5, "3"},
		"an override's lower ceiling": {overridden("max-scale=9", override.Effect{Max: override.Bound{Pods: 3, By: "o"}}), 5, "3"},
		"an override's higher one":    {overridden("max-scale=2", override.Effect{Max: override.Bound{Pods: 9, By: "o"}}), 5, "5"},
		"an override's higher floor":  {overridden("", override.Effect{Min: override.Bound{Pods: 8, By: "o"}}), 5, ""},
	} {
		revision := &servingv1.Revision{}
		apply := func(e *Edit) {
			revision.Annotations = e.Changes.applyTo(revision.Annotations)
			if err := autoscaling.ValidateAnnotations(t.Context(), annotation.DefaultCluster().Autoscaler, revision.Annotations); err != nil {
				t.Errorf("%s: Serving refuses %s: %v", name, e.Changes, err)
			}
		}
		revision.Annotations = c.has
		var got string
		if e := floorFor(revision, c.pods); e != nil {
			apply(e)
			got = revision.Annotations[autoscaling.MinScaleAnnotationKey]
			apply(releaseOf(revision))
		}
		if diff := cmp.Diff(c.has, revision.Annotations); got != c.want || diff != "" {
			t.Errorf("%s: the floor was %q, want %q; afterwards (-want +got):\n%s", name, got, c.want, diff)
		}
	}
}
