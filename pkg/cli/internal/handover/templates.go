package handover

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// errNotReady is a template that was changed, but whose new Revision has not
// become ready. The one before it keeps the traffic.
var errNotReady = errors.New("its new Revision is not ready, so the one before it keeps the traffic")

// MoveTemplates changes the templates, and waits for the Revision that Serving
// makes of each. With tolerant set, one that fails is only reported.
func (c Cluster) MoveTemplates(ctx context.Context, p *Plan, timeout time.Duration, tolerant bool) error {
	return each(p.Templates, func(e *Edit) error {
		err := c.rollOut(ctx, e, timeout)
		if tolerant && errors.Is(err, errNotReady) && ctx.Err() == nil {
			c.Say("Warning: %s: %v", e, err)
			return nil
		}
		return IgnoreNotFound(err)
	})
}

func (c Cluster) rollOut(ctx context.Context, e *Edit, timeout time.Duration) error {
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
		err = c.warm(waiting, revision, pods, timeout/2)
	}
	if err == nil {
		err = c.awaitReady(waiting, e, revision.Name)
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotReady, err)
	}
	c.Say("%s has rolled out Revision %s.", e, revision.Name)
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

// warm makes a new Revision wait for as many pods as serve now, so that it does
// not meet the whole load with one. initial-scale means nothing once a Revision
// has been ready, so there is nothing to undo, unless the pods find no room.
func (c Cluster) warm(ctx context.Context, revision *servingv1.Revision, pods int32, patience time.Duration) error {
	key := autoscaling.InitialScaleAnnotationKey
	own, _ := strconv.ParseInt(autoscaling.InitialScaleAnnotation.Value(revision.Annotations), 10, 32) // Serving has checked it, if it is set.
	if int64(pods) <= max(own, 1) {
		return nil
	}
	e := &Edit{Kind: kindRevision, Namespace: revision.Namespace, Name: revision.Name, Changes: Changes{key: ptr.To(strconv.Itoa(int(pods)))}}
	if err := c.patch(ctx, e); err != nil {
		return err
	}
	c.Say("%s starts %d pods before it takes the traffic.", e, pods)
	var ready bool
	err := wait.PollUntilContextTimeout(ctx, poll, patience, true, func(ctx context.Context) (bool, error) {
		now, err := c.Serving.ServingV1().Revisions(e.Namespace).Get(ctx, e.Name, metav1.GetOptions{})
		ready = err == nil && now.IsReady()
		return ready || err == nil && now.IsFailed(), err
	})
	if ready || ctx.Err() != nil {
		return err
	}
	c.Say("%s has not got them, and no longer waits for them.", e)
	if e.Changes[key] = nil; revision.Annotations[key] != "" {
		e.Changes[key] = ptr.To(revision.Annotations[key])
	}
	return c.patch(ctx, e)
}

// awaitReady waits for the Revision, and for a Service's traffic to follow.
func (c Cluster) awaitReady(ctx context.Context, e *Edit, name string) error {
	client := c.Serving.ServingV1()
	return wait.PollUntilContextCancel(ctx, poll, true, func(ctx context.Context) (bool, error) {
		revision, err := client.Revisions(e.Namespace).Get(ctx, name, metav1.GetOptions{})
		switch {
		case err != nil:
			return false, err
		case revision.IsFailed():
			ready := revision.Status.GetCondition(servingv1.RevisionConditionReady)
			return false, fmt.Errorf("%s: %s", ready.Reason, ready.Message)
		case !revision.IsReady() || e.Kind != kindService:
			return revision.IsReady(), nil
		}
		service, err := client.Services(e.Namespace).Get(ctx, e.Name, metav1.GetOptions{})
		return err == nil && service.IsReady() && service.Status.LatestReadyRevisionName == name, err
	})
}
