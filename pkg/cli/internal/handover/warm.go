package handover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// warm has a new Revision wait for as many pods as serve now, so that it does
// not meet the whole load with one. Headroom does that by itself.
func (c Cluster) warm(ctx context.Context, revision *servingv1.Revision, to string, pods int32) error {
	whole := floorFor(revision, pods)
	if whole != nil && warmsItself(revision, to) {
		c.Say("%s starts the pods that the load needs before it takes the traffic.", whole)
	}
	if whole == nil || to == annotation.Class {
		return nil
	}
	c.Say("%s starts %d pods before it takes the traffic.", whole, pods)
	if err := c.patch(ctx, whole); err != nil {
		return err
	}
	return c.awaitFloor(ctx, revision, whole)
}

// warmsItself reports whether Headroom sizes a new Revision for the load, which may need fewer pods than serve it now.
func warmsItself(revision *servingv1.Revision, to string) bool {
	return to == annotation.Class && !settingsOf(revision.Annotations).Rollout.Cold
}

func minScale(revision *servingv1.Revision, pods string) *Edit {
	return &Edit{Kind: kindRevision, Namespace: revision.Namespace, Name: revision.Name, Changes: Changes{autoscaling.MinScaleAnnotationKey: &pods}}
}

// awaitFloor waits until a Revision is ready. If some pods of its floor find no room, it waits only
// for those that did: the rest can start only once the traffic has moved, and the old pods have gone.
func (c Cluster) awaitFloor(ctx context.Context, revision *servingv1.Revision, whole *Edit) error {
	lowered := false
	err := c.awaitRevision(ctx, revision, func(short bool) error {
		ready, starting := c.census(ctx, revision)
		if lowered || !short || ready == 0 || starting > 0 {
			return nil
		}
		lowered = true
		return c.patch(ctx, minScale(revision, strconv.Itoa(ready)))
	})
	if err == nil && lowered {
		err = c.awaitLatest(ctx, revision)
		err = errors.Join(err, c.patch(ctx, whole))
	}
	return err
}

// census counts a Revision's ready pods, and those that have a node and are not ready.
func (c Cluster) census(ctx context.Context, revision *servingv1.Revision) (ready, starting int) {
	pods := c.livePods(ctx, revision.Namespace, serving.RevisionLabelKey+"="+revision.Name)
	for i := range pods {
		switch {
		case podstate.Ready(&pods[i]):
			ready++
		case !unschedulable(pods[i]):
			starting++
		}
	}
	return ready, starting
}

func unschedulable(pod corev1.Pod) bool {
	return podstate.Condition(&pod, corev1.PodScheduled, corev1.ConditionFalse) != nil
}

// awaitRevision waits until a Revision is ready, and meanwhile calls waiting with
// whether pods lack room. Serving calls that a failure too, but it can pass.
func (c Cluster) awaitRevision(ctx context.Context, revision *servingv1.Revision, waiting func(short bool) error) error {
	var short bool
	err := wait.PollUntilContextCancel(ctx, poll, true, func(ctx context.Context) (bool, error) {
		now, err := c.Serving.ServingV1().Revisions(revision.Namespace).Get(ctx, revision.Name, metav1.GetOptions{})
		if err != nil || now.IsReady() {
			return true, err
		}
		ready := now.Status.GetCondition(servingv1.RevisionConditionReady)
		if short = podstate.LacksRoom(ready.GetReason()); now.IsFailed() && !short {
			return false, fmt.Errorf("%s: %s", ready.Reason, ready.Message)
		}
		short = short || slices.ContainsFunc(c.livePods(ctx, now.Namespace, serving.RevisionLabelKey+"="+now.Name), unschedulable)
		return false, waiting(short)
	})
	if short && wait.Interrupted(err) {
		return errors.New("its pods find no room")
	}
	return err
}

// awaitLatest waits until a Revision is its Configuration's latest ready one.
func (c Cluster) awaitLatest(ctx context.Context, revision *servingv1.Revision) error {
	return wait.PollUntilContextCancel(ctx, poll, true, func(ctx context.Context) (bool, error) {
		name := revision.Labels[serving.ConfigurationLabelKey]
		config, err := c.Serving.ServingV1().Configurations(revision.Namespace).Get(ctx, name, metav1.GetOptions{})
		return err == nil && config.Status.LatestReadyRevisionName == revision.Name, err
	})
}
