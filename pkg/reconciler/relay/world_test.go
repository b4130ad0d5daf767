package relay

import (
	"context"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"go.uber.org/zap"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"
	pkgreconciler "knative.dev/pkg/reconciler"

	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
)

const (
	serving     = "knative-serving"
	activatorIP = "10.0.0.1"
)

var errInjected = errors.New("injected failure")

// world is Serving's namespace with one ready activator, a clock and a controller.
type world struct {
	t        *testing.T
	kube     *fake.Clientset
	r        *reconciler
	settings settings
	events   *record.FakeRecorder
	now      time.Time
	// heard is what every relay says that it holds, unless silent is set.
	heard  []netip.Addr
	silent error
	// restarts are the values that the stock autoscaler's pod template has had.
	restarts []string
}

func testSettings() settings {
	return settings{image: "relay:1", manageSelector: true, networkPolicies: true, servingNamespace: serving, ownNamespace: "headroom-system"}
}

func newWorld(t *testing.T) *world {
	meta := metav1.ObjectMeta{Namespace: serving, Name: attach.Autoscaler}
	w := &world{t: t, settings: testSettings(), now: time.Unix(1_800_000_000, 0), events: record.NewFakeRecorder(1000), kube: fake.NewClientset(
		&corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "autoscaler"}}},
		&appsv1.Deployment{ObjectMeta: meta})}
	w.setPod("activator-1", activatorIP, true, map[string]string{"app": "activator"})
	w.startController()
	return w
}

// startController replaces the controller with one that remembers nothing.
func (w *world) startController() {
	w.r = &reconciler{
		settings: w.settings, kube: w.kube, events: w.events, switches: newSwitchLimiter(),
		now:      func() time.Time { return w.now },
		askRelay: func(context.Context, *corev1.Pod) ([]netip.Addr, error) { return w.heard, w.silent },
	}
	w.r.PromoteFunc = w.r.resume
	w.must(w.r.Promote(pkgreconciler.UniversalBucket(), nil))
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) setPod(name, ip string, ready bool, labels map[string]string) {
	status := corev1.ConditionFalse
	if ready {
		status = corev1.ConditionTrue
	}
	now := metav1.NewTime(w.now)
	pods := corev1.SchemeGroupVersion.WithResource("pods")
	_ = w.kube.Tracker().Delete(pods, serving, name)
	w.must(w.kube.Tracker().Add(&corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: serving, Name: name, Labels: labels},
		Status: corev1.PodStatus{
			PodIP:             ip,
			Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: status, LastTransitionTime: now}},
			ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}}}},
		},
	}))
}

func (w *world) setRelay(ready bool) { w.setPod("relay-1", "10.0.1.1", ready, ownLabels(attach.Relay)) }

func (w *world) hearActivator() { w.heard = []netip.Addr{netip.MustParseAddr(activatorIP)} }

func (w *world) service(name string) *corev1.Service {
	w.t.Helper()
	service, err := w.kube.CoreV1().Services(serving).Get(w.t.Context(), name, metav1.GetOptions{})
	w.must(err)
	return service
}

func (w *world) deployment(name string) *appsv1.Deployment {
	w.t.Helper()
	deployment, err := w.kube.AppsV1().Deployments(serving).Get(w.t.Context(), name, metav1.GetOptions{})
	w.must(err)
	return deployment
}

func (w *world) setSelector(key, value string) {
	service := w.service(attach.Autoscaler)
	service.Spec.Selector[key] = value
	_, err := w.kube.CoreV1().Services(serving).Update(w.t.Context(), service, metav1.UpdateOptions{})
	w.must(err)
}

// pass reconciles once, and returns the writes that it tried.
func (w *world) pass() (writes []clienttesting.Action, err error) {
	before := len(w.kube.Actions())
	err = w.r.Reconcile(logging.WithLogger(w.t.Context(), zap.NewNop().Sugar()), w.r.key().String())
	writes = slices.DeleteFunc(w.kube.Actions()[before:], func(a clienttesting.Action) bool { return !isWrite(a) })
	if stock, err := w.kube.Tracker().Get(appsv1.SchemeGroupVersion.WithResource("deployments"), serving, attach.Autoscaler); err == nil {
		if mark := stock.(*appsv1.Deployment).Spec.Template.Annotations[attach.RestartKey]; mark != "" && !slices.Contains(w.restarts, mark) {
			w.restarts = append(w.restarts, mark)
		}
	}
	return writes, err
}

func isWrite(a clienttesting.Action) bool { return a.GetVerb() != "get" && a.GetVerb() != "list" }

// runFor reconciles as the work queue would, until nothing is due within limit.
// An injected failure kills the controller.
func (w *world) runFor(limit time.Duration) {
	w.t.Helper()
	end := w.now.Add(limit)
	for range 100 {
		writes, err := w.pass()
		requeue, after := controller.IsRequeueKey(err)
		switch {
		case errors.Is(err, errInjected):
			w.now = w.now.Add(time.Second)
			w.startController()
		case requeue && w.now.Add(after).After(end):
			return
		case requeue:
			w.now = w.now.Add(after)
		case err != nil:
			w.t.Fatal(err)
		case len(writes) == 0:
			return
		}
	}
	w.t.Fatal("The reconciler never came to rest")
}

func (w *world) run() { w.t.Helper(); w.runFor(10 * time.Second) }

// install brings the world to rest with the relay attached.
func (w *world) install() *world {
	w.t.Helper()
	w.run()
	w.setRelay(true)
	w.run()
	w.hearActivator()
	w.reasons()
	return w
}

// failWhen makes the calls that match fail without effect.
func (w *world) failWhen(match func(clienttesting.Action) bool) {
	w.kube.PrependReactor("*", "*", func(a clienttesting.Action) (bool, runtime.Object, error) {
		return match(a), nil, errInjected
	})
}

func (w *world) want(app string, restarts int) {
	w.t.Helper()
	if got := w.service(attach.Autoscaler).Spec.Selector["app"]; got != app || len(w.restarts) != restarts {
		w.t.Fatalf("The selector has app=%s after %d restarts, want app=%s after %d", got, len(w.restarts), app, restarts)
	}
}

// reasons takes the events so far.
func (w *world) reasons() []string {
	var reasons []string
	for len(w.events.Events) > 0 {
		reasons = append(reasons, strings.Fields(<-w.events.Events)[1])
	}
	return slices.Compact(reasons)
}

func (w *world) wantEvents(want ...string) {
	w.t.Helper()
	if diff := cmp.Diff(want, w.reasons(), cmpopts.EquateEmpty()); diff != "" {
		w.t.Error("Events (-want +got):", diff)
	}
}
