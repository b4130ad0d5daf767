package handover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// errNotReady is a template that was changed, but whose new Revision has not
// become ready. Serving moves the traffic whenever it does.
var errNotReady = errors.New("its new Revision is not ready, so the one before it keeps the traffic for as long as that is so")

// MoveTemplates changes the templates, and waits for the Revision that Serving
// makes of each. With tolerant set, one that fails is only reported.
func (c Cluster) MoveTemplates(ctx context.Context, p *Plan, timeout time.Duration, tolerant bool) error {
	return each(p.Templates, func(e *Edit) error {
		err := c.rollOut(ctx, e, p.To, timeout)
		if tolerant && errors.Is(err, errNotReady) && ctx.Err() == nil {
			c.Say("Warning: %s: %v", e, err)
			return nil
		}
		return IgnoreNotFound(err)
	})
}

func (c Cluster) rollOut(ctx context.Context, e *Edit, to string, timeout time.Duration) error {
	// A Service's Configuration has its name.
	before, err := c.Serving.ServingV1().Configurations(e.Namespace).Get(ctx, e.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	pods := c.podsOf(ctx, e.Namespace, before.Status.LatestReadyRevisionName)
	if err := c.patch(ctx, e); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	revision, err := c.awaitSuccessor(waiting, before)
	if err == nil {
		err = c.warm(waiting, revision, to, pods)
	}
	if err == nil {
		err = c.awaitRevision(waiting, revision, func(bool) error { return nil })
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotReady, err)
	}
	ready, _ := c.census(ctx, revision)
	if e.Kind == kindService {
		if err := c.awaitTraffic(waiting, e, revision.Name); err != nil {
			return fmt.Errorf("its new Revision %s is ready, and the traffic has yet to move there: %w", revision.Name, err)
		}
	}
	c.Say("%s has rolled out Revision %s.", e, revision.Name)
	if pods > 1 && ready < int(pods) {
		c.Say("Warning: it took the traffic with %d of %d pods. If the load needs the rest, requests queue until they have started.", ready, pods)
	}
	return nil
}

// podsOf is 0 where it cannot tell: the new Revision then starts as after any deploy.
func (c Cluster) podsOf(ctx context.Context, namespace, revision string) int32 {
	pa, err := c.Serving.AutoscalingV1alpha1().PodAutoscalers(namespace).Get(ctx, revision, metav1.GetOptions{})
	if err != nil {
		return 0
	}
	return ptr.Deref(pa.Status.ActualScale, 0)
}

func (c Cluster) awaitSuccessor(ctx context.Context, before *servingv1.Configuration) (revision *servingv1.Revision, err error) {
	client := c.Serving.ServingV1()
	err = wait.PollUntilContextCancel(ctx, poll/4, true, func(ctx context.Context) (bool, error) {
		now, err := client.Configurations(before.Namespace).Get(ctx, before.Name, metav1.GetOptions{})
		if err != nil || now.Status.LatestCreatedRevisionName == before.Status.LatestCreatedRevisionName {
			return false, err
		}
		revision, err = client.Revisions(before.Namespace).Get(ctx, now.Status.LatestCreatedRevisionName, metav1.GetOptions{})
		return true, err
	})
	return revision, err
}

// warm has a new Revision wait for as many pods as serve now, so that it does
// not meet the whole load with one. Headroom does that by itself.
//
// If some find no room, the KPA's waits only for those that did: the rest can
// start only once the traffic has moved, and the old pods have gone.
func (c Cluster) warm(ctx context.Context, revision *servingv1.Revision, to string, pods int32) error {
	whole := floorFor(revision, pods)
	if whole == nil || to == annotation.Class && settingsOf(revision.Annotations).Rollout.Cold {
		return nil
	}
	c.Say("%s starts %d pods before it takes the traffic.", whole, pods)
	if to == annotation.Class {
		return nil
	}
	if err := c.patch(ctx, whole); err != nil {
		return err
	}
	lowered := false
	err := c.awaitRevision(ctx, revision, func(short bool) error {
		ready, starting := c.census(ctx, revision)
		if lowered || !short || ready == 0 || starting > 0 {
			return nil
		}
		lowered = true
		fewer := &Edit{Kind: kindRevision, Namespace: whole.Namespace, Name: whole.Name, Changes: Changes{}}
		fewer.Changes[autoscaling.MinScaleAnnotationKey] = ptr.To(strconv.Itoa(ready))
		return c.patch(ctx, fewer)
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

// awaitTraffic waits for a Service's traffic to follow its latest ready Revision.
func (c Cluster) awaitTraffic(ctx context.Context, e *Edit, name string) error {
	return wait.PollUntilContextCancel(ctx, poll, true, func(ctx context.Context) (bool, error) {
		service, err := c.Serving.ServingV1().Services(e.Namespace).Get(ctx, e.Name, metav1.GetOptions{})
		return err == nil && service.Status.LatestReadyRevisionName == name && service.IsReady(), err
	})
}
