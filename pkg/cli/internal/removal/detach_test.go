package removal

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

func readyPod(app, name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "serving", Name: name, Labels: map[string]string{wiring.AppLabel: app}},
		Status:     corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}},
	}
}

func TestDetachWaitsForEachStepToBeSafeAndCanBeRunAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		meta := func(name string) metav1.ObjectMeta {
			return metav1.ObjectMeta{Namespace: "serving", Name: name, Labels: map[string]string{discoveryv1.LabelServiceName: wiring.Autoscaler}}
		}
		kube := fake.NewSimpleClientset(
			&corev1.Service{ObjectMeta: meta(wiring.Autoscaler), Spec: corev1.ServiceSpec{Selector: map[string]string{wiring.AppLabel: wiring.Relay}}},
			&corev1.Service{ObjectMeta: meta(wiring.Upstream)},
			&appsv1.Deployment{ObjectMeta: meta(wiring.Relay)},
			&discoveryv1.EndpointSlice{ObjectMeta: meta("slice"), Endpoints: []discoveryv1.Endpoint{{TargetRef: &corev1.ObjectReference{Name: wiring.Relay + "-1"}}}},
			readyPod(wiring.Relay, wiring.Relay+"-1"))
		undo := func(when string, cause error, finishes bool, want ...string) {
			t.Helper()
			if cause != nil {
				t.Fatal(cause)
			}
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			kube.ClearActions()
			if err := detach(ctx, kube, "serving"); (err == nil) != finishes {
				t.Fatalf("%s: detach = %v", when, err)
			}
			var writes []string
			for _, action := range kube.Actions() {
				if named, ok := action.(interface{ GetName() string }); ok && action.GetVerb() != "get" {
					writes = append(writes, action.GetVerb()+" "+action.GetResource().Resource+"/"+named.GetName())
				}
			}
			if diff := cmp.Diff(want, writes); diff != "" {
				t.Fatalf("%s: writes (-want +got): %s", when, diff)
			}
		}
		undo("With the stock autoscaler down", nil, false)
		undo("With it ready", kube.Tracker().Add(readyPod(wiring.Autoscaler, "stock")), false, "patch services/autoscaler")
		undo("Once the endpoints have moved", kube.DiscoveryV1().EndpointSlices("serving").Delete(t.Context(), "slice", metav1.DeleteOptions{}), false,
			"delete deployments/headroom-relay")
		undo("Once the relay has drained", kube.CoreV1().Pods("serving").Delete(t.Context(), wiring.Relay+"-1", metav1.DeleteOptions{}), true,
			"delete deployments/headroom-relay", "delete services/headroom-stock-autoscaler", "delete poddisruptionbudgets/headroom-relay",
			"delete networkpolicies/headroom-relay", "delete networkpolicies/headroom-stock-autoscaler")
	})
}
