package boost

import (
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

func TestABoostThatEndedWhileAnotherLedIsCleared(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		api, ref := apitest.New(t), apitest.Ref{Resource: "pods", Namespace: "ns", Name: "pod"}
		replica := api.Start("a", NewController)
		replica.Promote()
		replica.Demote()
		api.Put(`{apiVersion: v1, kind: Pod, metadata: {namespace: ns, name: pod, labels: {%s: "true", %s: shop}}}`, boost.Label, serving.RevisionUID)
		if synctest.Wait(); len(api.Writes()) > 0 {
			t.Error("a standby wrote")
		}
		replica.Promote()
		if synctest.Wait(); boost.Marked(apitest.Get[corev1.Pod](api, ref)) {
			t.Error("the pod is still marked")
		}
	})
}
