package removal

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	clienttesting "k8s.io/client-go/testing"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"
	"knative.dev/serving/pkg/client/clientset/versioned/fake"

	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

func TestRestoreCarriesOnPastAFailure(t *testing.T) {
	original := map[string]string{autoscaling.ActivationScaleKey: "2", autoscaling.WindowAnnotationKey: "10s"}
	held := originals.Rewrite(original, &override.Effect{Min: override.Bound{Pods: 3, By: "o"}}, &autoscalerconfig.Config{InitialScale: 1})
	revision := func(name string, annotations map[string]string) *servingv1.Revision {
		return &servingv1.Revision{ObjectMeta: metav1.ObjectMeta{Namespace: "team", Name: name, Annotations: annotations}}
	}
	api := fake.NewSimpleClientset(revision("broken", held), revision("garbled", map[string]string{originals.Key: "?"}), revision("held", held), revision("plain", original))
	api.PrependReactor("patch", "revisions", func(action clienttesting.Action) (bool, runtime.Object, error) {
		patch, _ := action.(clienttesting.PatchAction)
		return patch.GetName() == "broken", nil, errors.New("denied")
	})
	client := api.ServingV1()

	var restored []string
	err := restoreRevisions(t.Context(), client, func(key types.NamespacedName, loss string) {
		restored = append(restored, fmt.Sprint(key.Name, " lost: ", loss != ""))
	})
	if err == nil || !strings.Contains(err.Error(), "team/broken") {
		t.Errorf("the error is %v", err)
	}
	got, _ := client.Revisions("team").Get(t.Context(), "held", metav1.GetOptions{})
	if diff := cmp.Diff(original, got.Annotations) + cmp.Diff([]string{"garbled lost: true", "held lost: false"}, restored); diff != "" {
		t.Error(diff)
	}
}
