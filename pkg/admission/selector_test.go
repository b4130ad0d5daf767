package admission

import (
	"encoding/json"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

// reapply is an owner's update of Serving's Service, and the cluster that it meets.
type reapply struct {
	name, manager, record string
	before, after         map[string]string
	// The pods have been unready for this long. Zero is ready.
	relayUnready, activatorUnready time.Duration
}

func (c reapply) admit(t *testing.T) *admissionv1.AdmissionResponse {
	now := time.Unix(1_800_000_000, 0)
	pod := func(app string, unready time.Duration) *corev1.Pod {
		ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionTrue}
		if unready > 0 {
			ready.Status, ready.LastTransitionTime = corev1.ConditionFalse, metav1.NewTime(now.Add(-unready))
		}
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "serving", Name: app, Labels: map[string]string{"app": app}},
			Status:     corev1.PodStatus{PodIP: "10.0.0.1", Conditions: []corev1.PodCondition{ready}},
		}
	}
	objects := []runtime.Object{pod(wiring.Relay, c.relayUnready), pod(wiring.Activator, c.activatorUnready)}
	if c.record != "" {
		objects = append(objects, &corev1.Service{ObjectMeta: metav1.ObjectMeta{
			Namespace: "serving", Name: wiring.Upstream, Annotations: map[string]string{wiring.RecordKey: c.record}}})
	}
	raw := func(object runtime.Object) runtime.RawExtension {
		encoded, err := json.Marshal(object)
		if err != nil {
			t.Fatal(err)
		}
		return runtime.RawExtension{Raw: encoded}
	}
	k := selectorKeeper{kube: fake.NewSimpleClientset(objects...), namespace: "serving", now: func() time.Time { return now }}
	return k.admit(t.Context(), &admissionv1.AdmissionRequest{
		Operation: admissionv1.Update, Kind: metav1.GroupVersionKind{Version: "v1", Kind: "Service"}, Namespace: "serving", Name: c.name,
		OldObject: raw(&corev1.Service{Spec: corev1.ServiceSpec{Selector: c.before}}),
		Object:    raw(&corev1.Service{Spec: corev1.ServiceSpec{Selector: c.after}}),
		Options:   raw(&metav1.UpdateOptions{FieldManager: c.manager}),
	})
}

func TestSelectorIsKeptOnlyOnAWorkingRelay(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*reapply)
		kept   bool
	}{
		"the Knative Operator":              {func(*reapply) {}, true},
		"Serving's manifests":               {func(c *reapply) { c.manager = "kubectl-client-side-apply" }, true},
		"an activator is being replaced":    {func(c *reapply) { c.activatorUnready = 30 * time.Second }, true},
		"the rescue, or uninstall":          {func(c *reapply) { c.manager = "headroom" }, false},
		"the command in the docs":           {func(c *reapply) { c.manager = "kubectl-patch" }, false},
		"no relay is ready":                 {func(c *reapply) { c.relayUnready = time.Second }, false},
		"stranded, and the controller dead": {func(c *reapply) { c.activatorUnready = unreadyGrace }, false},
		"the selector is the user's":        {func(c *reapply) { c.record = `{"version":1,"state":"Attached"}` }, false},
		"a controller that knows no states": {func(c *reapply) { c.record = `{"version":1,"moved":true}` }, false},
		"the record cannot be read":         {func(c *reapply) { c.record = "" }, false},
		"a new key that no relay has":       {func(c *reapply) { c.after["release"] = "blue" }, false},
		"a selector for somebody's proxy":   {func(c *reapply) { c.after["app"] = "proxy" }, false},
		"no selector":                       {func(c *reapply) { c.after = nil }, false},
		"it was not attached":               {func(c *reapply) { c.before["app"] = "autoscaler" }, false},
		"another Service":                   {func(c *reapply) { c.name = "webhook" }, false},
	} {
		c := reapply{
			name: "autoscaler", manager: "manifestival", record: `{"version":1,"state":"Attached","keep":true}`,
			before: map[string]string{"app": "headroom-relay"}, after: map[string]string{"app": "autoscaler"},
		}
		test.change(&c)
		want := ""
		if test.kept {
			want = `[{"op":"replace","path":"/spec/selector/app","value":"headroom-relay"}]`
		}
		if got := c.admit(t); !got.Allowed || string(got.Patch) != want {
			t.Errorf("%s: allowed %t with the patch %s, want %q", name, got.Allowed, got.Patch, want)
		}
	}
}
