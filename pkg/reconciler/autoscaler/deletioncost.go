package autoscaler

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"go.uber.org/zap"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/logging"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

const (
	// leaveCost marks a pod as the first to go. Marking those that go, and not
	// those that stay, takes few writes, and the marks go with the pods.
	leaveCost   = "-1000000"
	marksAtOnce = 8
)

// MarkIdlePods marks the least busy pods, so that the ReplicaSet removes those. It
// removes pods that are not ready first, whatever their marks.
func (c *cluster) MarkIdlePods(ctx context.Context, key engine.Key, keep int32, settings *scaler.Settings) {
	pa, err := c.podAutoscaler(key)
	if err != nil || !c.markIdle {
		return
	}
	ready := slices.DeleteFunc(c.pods.Of(pa.Labels[serving.RevisionUID]), func(p *corev1.Pod) bool { return !podstate.Ready(p) })
	leaving := len(ready) - int(keep)
	if leaving <= 0 {
		return
	}
	work := c.readWork(ctx, pa, ready, settings)
	sortByWork(ready, work)

	var group errgroup.Group
	group.SetLimit(marksAtOnce)
	for i, pod := range ready {
		known := work[pod.Name].activity != unknown
		if leave := i < leaving && known; leave != (pod.Annotations[corev1.PodDeletionCost] == leaveCost) {
			group.Go(func() error { return c.markPod(ctx, pod, leave) })
		}
	}
	if err := group.Wait(); err != nil {
		logging.FromContext(ctx).Warnw("Could not mark every idle pod; scaling in all the same", zap.Stringer("revision", key), zap.Error(err))
	}
}

func (c *cluster) markPod(ctx context.Context, pod *corev1.Pod, leave bool) error {
	value := "null"
	if leave {
		value = strconv.Quote(leaveCost)
	}
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, corev1.PodDeletionCost, value)
	_, err := c.marking.Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: fieldManager})
	return err
}
