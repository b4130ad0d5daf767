package handover

import (
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/ptr"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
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
