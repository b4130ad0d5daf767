package admission

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/configmap"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// unreadyGrace is how long the selector is kept while no activator is ready. That is enough
// for one to be replaced, and a controller that runs will by then have detached a relay at fault.
const unreadyGrace = time.Minute

// deliberate are the field managers whose change of the selector is meant, and always goes
// through: Headroom's controllers and command line of any release, and a person's kubectl.
var deliberate = []string{wiring.FieldManager, "kubectl-patch", "kubectl-edit", "kubectl-set"}

// NewSelectorKeeper returns the webhook that keeps Serving's autoscaler Service on a working
// relay when its owner applies it again.
func NewSelectorKeeper(ctx context.Context, _ configmap.Watcher) *controller.Impl {
	kube := kubeclient.Get(ctx)
	k := &selectorKeeper{kube: kube, namespace: wiring.ServingNamespace(), now: time.Now}
	r := &registration{name: wiring.SelectorWebhook, path: "/selector", admit: k.admit}
	r.trust = trusting(kube.AdmissionregistrationV1().MutatingWebhookConfigurations(), r.name, mutatingWebhooks)
	return r.start(ctx, named(ctx, "", r.name).Admissionregistration().V1().MutatingWebhookConfigurations().Informer())
}

// selectorKeeper refuses nothing, and never switches the selector: it only keeps it. It is
// called seldom and must not act on old news, so it reads from the API. In any doubt it lets go.
type selectorKeeper struct {
	kube      kubernetes.Interface
	namespace string
	now       func() time.Time
}

func (k *selectorKeeper) admit(ctx context.Context, req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	if req.Operation != admissionv1.Update || req.Kind.Kind != "Service" || req.Namespace != k.namespace || req.Name != wiring.Autoscaler {
		return allow()
	}
	keep, err := k.keeps(ctx, req)
	if err != nil {
		logging.FromContext(ctx).Warnw("Letting the selector change", "error", err)
	}
	if !keep {
		return allow()
	}
	response := patched([]operation{{"replace", "/spec/selector/" + wiring.AppLabel, wiring.Relay}})
	response.Warnings = []string{"Headroom kept the selector on its relay. To change it anyway, use kubectl patch."}
	return response
}

func (k *selectorKeeper) keeps(ctx context.Context, req *admissionv1.AdmissionRequest) (bool, error) {
	var before, after corev1.Service
	var options metav1.UpdateOptions
	if err := errors.Join(json.Unmarshal(req.OldObject.Raw, &before), json.Unmarshal(req.Object.Raw, &after), json.Unmarshal(req.Options.Raw, &options)); err != nil {
		return false, err
	}
	if !wiring.Attached(&before) || after.Spec.Selector[wiring.AppLabel] != wiring.Autoscaler || slices.Contains(deliberate, options.FieldManager) {
		return false, nil
	}
	upstream, err := k.kube.CoreV1().Services(k.namespace).Get(ctx, wiring.Upstream, metav1.GetOptions{})
	if err != nil || !wiring.DecodeRecord(upstream.Annotations[wiring.RecordKey]).Keep {
		return false, err
	}
	// The record may be a dead controller's, so the pods have the last word.
	list, err := k.kube.CoreV1().Pods(k.namespace).List(ctx, metav1.ListOptions{LabelSelector: wiring.PodSelector})
	if err != nil {
		return false, err
	}
	pods := wiring.SortList(list)
	stranded := len(pods.Activators) > 0 && !slices.ContainsFunc(pods.Activators, k.readyLately)
	return len(pods.ReadyRelays(&after)) > 0 && !stranded, nil
}

// readyLately is also true of a pod that has only just started.
func (k *selectorKeeper) readyLately(pod *corev1.Pod) bool {
	unready := podstate.Condition(pod, corev1.PodReady, corev1.ConditionFalse)
	return podstate.Ready(pod) || unready != nil && k.now().Sub(unready.LastTransitionTime.Time) < unreadyGrace
}
