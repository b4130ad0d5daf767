package handover

import (
	"net/http"
	"testing"

	"github.com/google/go-cmp/cmp"
	"knative.dev/serving/pkg/apis/autoscaling"
)

func TestASurveyKeepsToItsScope(t *testing.T) {
	inWorld(t, func(w *world) {
		w.put(`{apiVersion: v1, kind: Namespace, metadata: {name: going, deletionTimestamp: "2000-01-01T00:00:00Z"}}`)
		for _, s := range []Scope{shop, {"store", "blog"}, {"going", "wiki"}} {
			for _, kind := range []string{kindService, kindConfiguration, kindRevision} {
				w.put(`{apiVersion: serving.knative.dev/v1, kind: %s, metadata: {namespace: %s, name: %s, labels: {serving.knative.dev/service: %[3]s}}}`, kind, s.Namespace, s.Service)
			}
		}
		w.put(`{apiVersion: serving.knative.dev/v1, kind: Configuration, metadata: {namespace: store, name: lone}}`)
		for scope, want := range map[Scope][]string{
			shop: {"Revision shop", "Service shop"},
			{}:   {"Revision wiki", "Revision blog", "Revision shop", "Service blog", "Service shop", "Configuration lone"},
		} {
			inventory, err := w.Survey(w.t.Context(), scope)
			w.must(err)
			var got []string
			for i := range inventory.revisions {
				got = append(got, "Revision "+inventory.revisions[i].Name)
			}
			for _, t := range inventory.templates {
				got = append(got, t.kind+" "+t.meta.Name)
			}
			if diff := cmp.Diff(want, got); diff != "" {
				w.t.Errorf("%v (-want +got):\n%s", scope, diff)
			}
		}

		// Half a survey would make half a plan.
		for _, resource := range []string{"services", "configurations", "namespaces", "revisions", "podautoscalers"} {
			w.faults = map[string]refusal{"GET " + resource: {http.StatusForbidden, "not yours"}}
			_, err := w.Survey(w.t.Context(), Scope{})
			w.wantError(err, "not yours")
		}
	})
}

func TestDefaultClass(t *testing.T) {
	inWorld(t, func(w *world) {
		_, err := w.DefaultClass(w.t.Context(), "serving")
		w.wantError(err, "reading Serving's settings in namespace serving")
		for want, value := range map[string]string{autoscaling.KPA: "", "headroom": " headroom\n"} {
			w.put(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: serving, name: config-autoscaler}, data: {%s: %q}}`, DefaultClassKey, value)
			if got, err := w.DefaultClass(w.t.Context(), "serving"); got != want || err != nil {
				w.t.Errorf("%q gives %q: %v", value, got, err)
			}
		}
	})
}
