package boost

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// End takes the next step in ending a pod's boost now, whatever its timing.
// Call it with the pod as last read until it reports done.
func End(ctx context.Context, client typedcorev1.PodsGetter, pod *corev1.Pod) (done bool, err error) {
	if settled(pod) {
		return true, nil
	}
	state, err := boost.Read(pod)
	if err != nil {
		return false, err
	}
	step, err := advance(ctx, client, state, pod)
	return step == cleared, err
}

// settled reports whether a pod has no boost, or is about to give up all its CPU anyway.
func settled(pod *corev1.Pod) bool {
	return !boost.Marked(pod) || pod.DeletionTimestamp != nil || podstate.Finished(pod)
}

// step is what advance did.
type step uint8

const (
	// waited means that the pod's next change brings the next step.
	waited step = iota
	resized
	cleared
)

// advance makes at most one write. A resize cannot carry metadata, and the
// record must outlive the boost, so it goes only after the status has followed.
func advance(ctx context.Context, client typedcorev1.PodsGetter, state boost.State, pod *corev1.Pod) (step, error) {
	pods := client.Pods(pod.Namespace)
	if undo := state.Undo(pod); len(undo) > 0 {
		_, err := pods.Patch(ctx, pod.Name, types.StrategicMergePatchType, resizePatch(pod, undo), metav1.PatchOptions{}, "resize")
		return outcome(resized, pod, err)
	}
	if !state.Confirmed(pod) {
		if why := boost.Stalled(pod); why != "" {
			return waited, errors.New("the node has not resized it: " + why)
		}
		return waited, nil
	}
	// The UID keeps the patch off a later pod of the same name.
	patch := fmt.Appendf(nil, `{"metadata": {"uid": %q, "labels": {%q: null}, "annotations": {%q: null}}}`, pod.UID, boost.Label, boost.Annotation)
	_, err := pods.Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{})
	return outcome(cleared, pod, err)
}

// outcome takes a pod that has changed or gone for no failure. A "not found"
// that does not name the pod is about the resize subresource, and is one.
func outcome(done step, pod *corev1.Pod, err error) (step, error) {
	var status *apierrors.StatusError
	switch {
	case err == nil:
		return done, nil
	case apierrors.IsConflict(err):
		return waited, nil
	case apierrors.IsNotFound(err) && errors.As(err, &status) && status.ErrStatus.Details != nil && status.ErrStatus.Details.Name == pod.Name:
		return waited, nil
	}
	return waited, err
}

// resizePatch applies only to the pod as it was read, so it cannot overwrite
// a value that something else has just set.
func resizePatch(pod *corev1.Pod, undo []boost.Change) []byte {
	spec := applycorev1.PodSpec()
	for i, c := range undo {
		// A container's Changes are next to each other.
		if i == 0 || undo[i-1].Container != c.Container {
			spec.WithContainers(applycorev1.Container().WithName(c.Container).WithResources(applycorev1.ResourceRequirements()))
		}
		resources, cpu := spec.Containers[len(spec.Containers)-1].Resources, corev1.ResourceList{corev1.ResourceCPU: boost.Quantity(c.From)}
		if c.Field == boost.Limits {
			resources.WithLimits(cpu)
		} else {
			resources.WithRequests(cpu)
		}
	}
	patch, _ := json.Marshal(new(applycorev1.PodApplyConfiguration).WithResourceVersion(pod.ResourceVersion).WithSpec(spec)) // It is plain data.
	return patch
}
