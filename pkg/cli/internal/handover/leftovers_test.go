package handover

import (
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
)

func TestLeftoversGoOnlyFromWhatHeadroomNoLongerScales(t *testing.T) {
	inWorld(t, func(w *world) {
		w.deploy("class=headroom", 1)
		for _, kind := range []string{"Deployment", "ReplicaSet"} {
			w.put(`{apiVersion: apps/v1, kind: %s, metadata: {namespace: store, name: shop-1,
				labels: {serving.knative.dev/revision: shop-1}, annotations: {%s: "{}", other: stays}}}`, kind, record.Key)
		}
		want := func(annotations int, conditions string, leftovers int) {
			w.t.Helper()
			for _, kind := range []string{"Deployment", "ReplicaSet"} {
				if got := w.get(kind, "shop-1").GetAnnotations(); len(got) != annotations {
					w.t.Errorf("the %s has %v", kind, got)
				}
			}
			got, _, _ := unstructured.NestedSlice(w.get("PodAutoscaler", "shop-1").Object, "status", "conditions")
			if types := regexp.MustCompile(`type:(\w+)`).FindAllString(fmt.Sprint(got), -1); fmt.Sprint(types) != conditions {
				w.t.Errorf("the conditions are %v, want %s", types, conditions)
			}
			if n, err := w.CountLeftovers(w.t.Context()); n != leftovers || err != nil {
				w.t.Errorf("%d are counted, want %d: %v", n, leftovers, err)
			}
		}
		w.must(w.RemoveLeftovers(w.t.Context(), shop))
		want(2, "[type:Active type:Decided]", 1)

		// The conditions are how a second run finds the rest.
		w.must(w.moveRevisions(autoscaling.KPA))
		w.with(func() { w.faults["PATCH deployments"] = refusal{http.StatusForbidden, "not yours"} })
		w.wantError(w.RemoveLeftovers(w.t.Context(), shop), "not yours")
		want(2, "[type:Active type:Decided]", 1)

		// The KPA writes a condition between the read and the write.
		w.with(func() {
			clear(w.faults)
			w.once["PATCH podautoscalers"] = func() {
				w.merge(w.get("PodAutoscaler", "shop-1"), `status: {conditions: [{type: Active}, {type: Decided}, {type: SKSReady}]}`)
			}
		})
		w.must(w.RemoveLeftovers(w.t.Context(), shop))
		want(1, "[type:Active type:SKSReady]", 0)
	})
}

func TestWhatPrewarmingHasLearnedStaysUntilAnUninstall(t *testing.T) {
	const learned = `"prewarm":{"v":1,"at":900000000000,"calls":{"strays":{"times":[899999000,120]}}}`
	inWorld(t, func(w *world) {
		w.deploy("class=headroom", 1)
		for _, kind := range []string{"Deployment", "ReplicaSet"} {
			w.put(`{apiVersion: apps/v1, kind: %s, metadata: {namespace: store, name: shop-1,
				labels: {serving.knative.dev/revision: shop-1}, annotations: {%s: '{"v":1,"replicas":1,"demand":4,%s}'}}}`, kind, record.Key, learned)
		}
		want := func(text string, leftovers int) {
			w.t.Helper()
			for _, kind := range []string{"Deployment", "ReplicaSet"} {
				if got := w.get(kind, "shop-1").GetAnnotations()[record.Key]; got != text {
					w.t.Errorf("the %s has %s", kind, got)
				}
			}
			if n, err := w.CountLeftovers(w.t.Context()); n != leftovers || err != nil {
				w.t.Errorf("%d are counted, want %d: %v", n, leftovers, err)
			}
		}
		w.must(w.moveRevisions(autoscaling.KPA))
		w.must(w.RemoveLeftovers(w.t.Context(), shop))
		want(`{"v":1,"replicas":1,`+learned+"}", 1)
		w.must(w.RemoveRecords(w.t.Context()))
		want("", 0)
	})
}
