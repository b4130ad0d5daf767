package relay

import (
	"context"
	"errors"
	"fmt"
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

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/source"
)

const serving = "knative-serving"

var errInjected = errors.New("injected failure")

// faults are what is wrong with a world.
type faults struct {
	relayDown bool
	// The relay takes no new connection from the activators, or from the controller.
	reportsBlocked, feedBlocked bool
	// upstreamBlocked keeps a relay that is ready from the stock autoscaler.
	upstreamBlocked bool
	// probesBlocked keeps the controller from asking the activators.
	probesBlocked bool
	// dnsDown keeps the activators from dialling anything.
	dnsDown bool
}

// activator follows the real one's timing. It dials only when it has no socket.
type activator struct {
	name string
	ip   netip.Addr
	// socket is the app label of the pod that it is connected to.
	socket string
	hung   bool
	// healthy is when it last passed a probe.
	healthy time.Time
}

// world is Serving's namespace, a clock and a controller. Time passes in seconds.
type world struct {
	t *testing.T
	faults
	kube       *fake.Clientset
	r          *reconciler
	settings   settings
	events     *record.FakeRecorder
	now        time.Time
	activators []*activator
	// relayLabels are those of the relay's pod, once it has one.
	relayLabels map[string]string
	// relayBegan is when its process did.
	relayBegan time.Time
	// everySecond plays the other actors.
	everySecond func()

	// restarts are the marks that the stock autoscaler has had. Its old pod goes at replaced.
	restarts []string
	replaced time.Time
	// outage is the time for which no activator was ready.
	outage time.Duration
	// The controller makes a pass when the world differs from what it has seen, or when one is due.
	seen string
	due  time.Time
}

func testSettings() settings {
	return settings{manageSelector: true, networkPolicies: true, servingNamespace: serving, ownNamespace: "headroom-system"}
}

func newWorld(t *testing.T) *world {
	meta := metav1.ObjectMeta{Namespace: serving, Name: wiring.Autoscaler}
	w := &world{t: t, settings: testSettings(), now: time.Unix(1_800_000_000, 0), events: record.NewFakeRecorder(10000), kube: fake.NewClientset(
		&corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{Selector: map[string]string{"app": "autoscaler"}}},
		&appsv1.Deployment{ObjectMeta: meta},
		&corev1.PodTemplate{
			ObjectMeta: metav1.ObjectMeta{Namespace: serving, Name: wiring.Relay},
			Template:   corev1.PodTemplateSpec{Spec: corev1.PodSpec{Containers: []corev1.Container{{Image: "relay:1"}}}},
		})}
	w.kube.PrependReactor("list", "pods", func(clienttesting.Action) (bool, runtime.Object, error) { return true, w.pods(), nil })
	w.addActivator()
	w.startController()
	return w
}

func (w *world) addActivator() {
	n := len(w.activators) + 1
	w.activators = append(w.activators, &activator{
		name: fmt.Sprint("activator-", n), ip: netip.AddrFrom4([4]byte{10, 0, 0, byte(n)}), socket: wiring.Autoscaler, healthy: w.now})
}

// redial breaks the activators' sockets.
func (w *world) redial() {
	for _, a := range w.activators {
		a.socket = ""
	}
}

// startController replaces the controller with one that remembers nothing.
func (w *world) startController() {
	w.r = &reconciler{settings: w.settings, kube: w.kube, events: w.events, surveyor: surveyor{w.askRelay, w.askActivator}, now: func() time.Time { return w.now }}
	w.r.PromoteFunc = w.r.resume
	w.must(w.r.Promote(pkgreconciler.UniversalBucket(), nil))
	w.seen = ""
}

func (w *world) askRelay(context.Context, *corev1.Pod) (source.RelayStatus, error) {
	status := source.RelayStatus{UptimeMillis: w.now.Sub(w.relayBegan).Milliseconds(), UpstreamDown: w.upstreamBlocked}
	if w.relayDown || w.feedBlocked {
		return status, errors.New("no answer")
	}
	for _, a := range w.activators {
		if a.socket == wiring.Relay {
			status.Activators = append(status.Activators, a.ip)
		}
	}
	return status, nil
}

func (w *world) askActivator(_ context.Context, pod *corev1.Pod) source.ActivatorHealth {
	a := w.activators[slices.IndexFunc(w.activators, func(a *activator) bool { return a.name == pod.Name })]
	switch {
	case w.probesBlocked:
		return source.HealthUnknown
	case a.hung:
		return source.NotServing
	case a.socket == "":
		return source.HasNoSocket
	}
	return source.HasSocket
}

func (w *world) ready(a *activator) bool { return w.now.Sub(a.healthy) < 21*time.Second }

func (w *world) pods() *corev1.PodList {
	list := &corev1.PodList{}
	add := func(name, ip string, ready bool, labels map[string]string) {
		status := corev1.ConditionFalse
		if ready {
			status = corev1.ConditionTrue
		}
		list.Items = append(list.Items, corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: serving, Name: name, Labels: labels},
			Status: corev1.PodStatus{
				PodIP:             ip,
				Conditions:        []corev1.PodCondition{{Type: corev1.PodReady, Status: status}},
				ContainerStatuses: []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}},
			},
		})
	}
	add("autoscaler", "10.0.2.1", true, map[string]string{"app": "autoscaler"})
	if w.relayLabels != nil {
		add("relay", "10.0.1.1", !w.relayDown, w.relayLabels)
	}
	for _, a := range w.activators {
		add(a.name, a.ip.String(), w.ready(a), map[string]string{"app": "activator"})
	}
	return list
}

// tick moves the sockets on by a second.
func (w *world) tick() {
	w.now = w.now.Add(time.Second)
	if w.relayDown || w.relayLabels == nil {
		w.relayBegan = w.now
	}
	target := w.selector()
	reachable := !w.dnsDown && (target == wiring.Autoscaler || target == wiring.Relay && !w.relayDown && !w.reportsBlocked)
	dismissed := w.relayDown || w.upstreamBlocked && w.now.Unix()%30 == 0
	for _, a := range w.activators {
		timedOut := a.hung && w.now.Sub(a.healthy) >= 10*time.Second
		if timedOut || a.socket == wiring.Relay && dismissed || a.socket == wiring.Autoscaler && w.now.Equal(w.replaced) {
			a.socket = ""
		}
		if a.socket == "" && !a.hung && reachable {
			a.socket = target
		}
		if a.socket != "" && !a.hung {
			a.healthy = w.now
		}
	}
	if !slices.ContainsFunc(w.activators, w.ready) {
		w.outage += time.Second
	}
	if w.everySecond != nil {
		w.everySecond()
	}
}

// run lets time pass, and reconciles only when the watches, the survey or a requeue would.
// An injected failure kills the controller.
func (w *world) run(d time.Duration) *world {
	w.t.Helper()
	for end := w.now.Add(d); w.now.Before(end); w.tick() {
		service, pods := w.service(wiring.Autoscaler), wiring.SortList(w.pods())
		now := fmt.Sprint(service.Spec.Selector, w.r.survey(w.t.Context(), service, pods))
		if now == w.seen && (w.due.IsZero() || w.now.Before(w.due)) {
			continue
		}
		w.seen, w.due = now, time.Time{}
		writes, err := w.pass()
		requeue, after := controller.IsRequeueKey(err)
		switch {
		case errors.Is(err, errInjected):
			w.startController()
		case len(writes) > 0 || err != nil && !requeue:
			w.due = w.now
		case requeue:
			w.due = w.now.Add(after)
		}
	}
	return w
}

// skip jumps over a time in which nothing happens.
func (w *world) skip(d time.Duration) *world {
	w.now = w.now.Add(d)
	for _, a := range w.activators {
		a.healthy = a.healthy.Add(d)
	}
	return w
}

// pass reconciles once, and returns the writes that it tried.
func (w *world) pass() (writes []clienttesting.Action, err error) {
	w.kube.ClearActions()
	err = w.r.Reconcile(logging.WithLogger(w.t.Context(), zap.NewNop().Sugar()), w.r.key().String())
	writes = slices.DeleteFunc(w.kube.Actions(), func(a clienttesting.Action) bool { return !isWrite(a) })
	if mark := w.deployment(wiring.Autoscaler).Spec.Template.Annotations[wiring.RestartKey]; mark != "" && !slices.Contains(w.restarts, mark) {
		w.restarts, w.replaced = append(w.restarts, mark), w.now.Add(5*time.Second)
	}
	if relay, err := w.kube.Tracker().Get(appsv1.SchemeGroupVersion.WithResource("deployments"), serving, wiring.Relay); err == nil {
		w.relayLabels = relay.(*appsv1.Deployment).Spec.Template.Labels
	}
	return writes, err
}

func isWrite(a clienttesting.Action) bool { return a.GetVerb() != "get" && a.GetVerb() != "list" }

// install brings the world to rest with the relay attached, some minutes ago.
func (w *world) install() *world {
	w.t.Helper()
	w.run(15*time.Second).skip(5*time.Minute).want(attachment.Attached, wiring.Relay, 1)
	w.reasons()
	return w
}

func (w *world) must(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

func (w *world) service(name string) *corev1.Service {
	w.t.Helper()
	service, err := w.kube.Tracker().Get(corev1.SchemeGroupVersion.WithResource("services"), serving, name)
	w.must(err)
	return service.(*corev1.Service)
}

func (w *world) deployment(name string) *appsv1.Deployment {
	w.t.Helper()
	deployment, err := w.kube.Tracker().Get(appsv1.SchemeGroupVersion.WithResource("deployments"), serving, name)
	w.must(err)
	return deployment.(*appsv1.Deployment)
}

func (w *world) editService(name string, edit func(*corev1.Service)) {
	service := w.service(name)
	edit(service)
	_, err := w.kube.CoreV1().Services(serving).Update(w.t.Context(), service, metav1.UpdateOptions{})
	w.must(err)
	w.seen = ""
}

func (w *world) editDeployment(name string, edit func(*appsv1.Deployment)) {
	deployment := w.deployment(name)
	edit(deployment)
	_, err := w.kube.AppsV1().Deployments(serving).Update(w.t.Context(), deployment, metav1.UpdateOptions{FieldManager: "kubectl"})
	w.must(err)
	w.seen = ""
}

func (w *world) selector() string { return w.service(wiring.Autoscaler).Spec.Selector["app"] }

func (w *world) setSelector(key, value string) {
	w.editService(wiring.Autoscaler, func(s *corev1.Service) { s.Spec.Selector[key] = value })
}

// failWhen makes the calls that match fail without effect.
func (w *world) failWhen(err error, match func(clienttesting.Action) bool) {
	w.kube.PrependReactor("*", "*", func(a clienttesting.Action) (bool, runtime.Object, error) { return match(a), nil, err })
}

func (w *world) condition() metav1.Condition { return w.service(wiring.Upstream).Status.Conditions[0] }

func (w *world) want(state attachment.State, app string, restarts int) {
	w.t.Helper()
	if got := w.condition().Reason; got != string(state) || w.selector() != app || len(w.restarts) != restarts {
		w.t.Fatalf("%s with app=%s after %d restarts, want %s with app=%s after %d", got, w.selector(), len(w.restarts), state, app, restarts)
	}
}

func (w *world) wantOutageWithin(limit time.Duration) {
	w.t.Helper()
	if w.outage > limit {
		w.t.Errorf("No activator was ready for %s, want at most %s", w.outage, limit)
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
