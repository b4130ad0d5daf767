package admission

import (
	"cmp"
	"context"
	"encoding/json"
	"strconv"
	"strings"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/kmap"
	"knative.dev/pkg/logging"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// The reasons of the events on a Revision.
const (
	reasonSkipped  = "BoostSkipped"
	reasonReduced  = "BoostReduced"
	reasonBadValue = "BoostInvalid"
)

// booster raises the CPU of new pods. It is on the cold-start path, so it
// reads only caches; and it never refuses a pod.
type booster struct {
	revisions   servinglisters.RevisionLister
	limitRanges corelisters.LimitRangeLister
	quotas      corelisters.ResourceQuotaLister
	recorder    record.EventRecorder

	// ownNamespaces are Serving's and ours.
	ownNamespaces    [2]string
	defaults         func(namespace string) annotation.Defaults
	config           func() (boost.Config, error)
	progressDeadline func() time.Duration
	canResize        func() bool
}

func (b *booster) admit(ctx context.Context, req *admissionv1.AdmissionRequest) *admissionv1.AdmissionResponse {
	if req.Operation != admissionv1.Create || req.Kind.Kind != "Pod" || req.SubResource != "" || b.isSystem(req.Namespace) {
		return allow()
	}
	var pod corev1.Pod
	if err := json.Unmarshal(req.Object.Raw, &pod); err != nil {
		logging.FromContext(ctx).Warnw("Not boosting a pod that cannot be read", "error", err)
		return allow()
	}
	revision, err := b.revisions.Revisions(req.Namespace).Get(pod.Labels[serving.RevisionLabelKey])
	if err != nil || string(revision.UID) != pod.Labels[serving.RevisionUID] {
		return allow()
	}
	warn := func(reason, message string) {
		if !ptr.Deref(req.DryRun, false) {
			b.recorder.Event(revision, corev1.EventTypeWarning, reason, message)
		}
	}
	want, problems := annotation.ResolveBoost(revision.Annotations, b.defaults(req.Namespace))
	for _, p := range problems {
		warn(reasonBadValue, p.Message)
	}
	if !want.IsSet() {
		return allow()
	}

	// The API server calls again if a later webhook changed the pod. Starting
	// from the base, the factor never compounds and that change is taken in.
	base := boost.Base(&pod)
	grant := b.plan(base, revision, want)
	if len(grant.Changes) == 0 {
		warn(reasonSkipped, "A pod starts without its CPU boost: "+grant.Why)
	} else if grant.Why != "" {
		warn(reasonReduced, "A pod starts with a smaller CPU boost: "+grant.Why)
	}
	return patched(boostPatch(&pod, grant.Apply(base), grant.State))
}

func (b *booster) isSystem(namespace string) bool {
	return strings.HasPrefix(namespace, "kube-") || namespace == b.ownNamespaces[0] || namespace == b.ownNamespaces[1]
}

func (b *booster) plan(pod *corev1.Pod, revision *servingv1.Revision, want annotation.Boost) boost.Grant {
	if !b.canResize() {
		return boost.Grant{Why: "this cluster cannot resize pods in place (pods/resize), so the boost could not be taken back"}
	}
	config, err := b.config()
	if err != nil {
		return boost.Grant{Why: err.Error()}
	}
	_, text, _ := serving.ProgressDeadlineAnnotation.Get(revision.Annotations)
	deadline, _ := time.ParseDuration(text) // Serving has checked it, if it is there.
	want.Timeout = cmp.Or(want.Timeout, max(deadline, 0), b.progressDeadline())

	in := boost.Input{Pod: pod, Want: want, Config: config, Starting: starting(revision)}
	for _, c := range revision.Spec.Containers {
		in.Apps = append(in.Apps, c.Name)
	}
	// A cache does not fail.
	in.LimitRanges, _ = b.limitRanges.LimitRanges(revision.Namespace).List(labels.Everything())
	in.Quotas, _ = b.quotas.ResourceQuotas(revision.Namespace).List(labels.Everything())
	return boost.Plan(in)
}

// starting returns how many ready pods a Revision is known to lack. Its status
// trails the Deployment, so the floors that it names count too.
func starting(revision *servingv1.Revision) int64 {
	floors := []kmap.KeyPriority{autoscaling.MinScaleAnnotation}
	if !revision.IsReady() {
		floors = append(floors, autoscaling.InitialScaleAnnotation)
	}
	wanted := int64(ptr.Deref(revision.Status.DesiredReplicas, 0))
	for _, key := range floors {
		floor, _ := strconv.ParseInt(key.Value(revision.Annotations), 10, 32) // Absent is 0.
		wanted = max(wanted, floor)
	}
	return wanted - int64(ptr.Deref(revision.Status.ActualReplicas, 0))
}
