package handover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// errNotReady is a template that was changed, but whose new Revision has not
// become ready. Serving moves the traffic whenever it does.
var errNotReady = errors.New("its new Revision is not ready, so the one before it keeps the traffic for as long as that is so")

// MoveTemplates changes the templates, and waits for the Revision that Serving makes of each, or
// has made in an interrupted run. With tolerant set, one that fails is only reported.
func (c Cluster) MoveTemplates(ctx context.Context, p *Plan, timeout time.Duration, tolerant bool) error {
	edits := p.Templates
	if p.To == autoscaling.KPA {
		edits = slices.Concat(edits, p.Floors)
	}
	return each(edits, func(e *Edit) (err error) {
		if e.Kind == kindRevision {
			err = c.resume(ctx, e, timeout)
		} else {
			err = c.rollOut(ctx, e, p.To, timeout)
		}
		if tolerant && errors.Is(err, errNotReady) && ctx.Err() == nil {
			c.Say("Warning: %s: %v", e, err)
			return nil
		}
		return IgnoreNotFound(err)
	})
}

func (c Cluster) rollOut(ctx context.Context, e *Edit, to string, timeout time.Duration) error {
	// A Service's Configuration has its name, once Serving has made it.
	before, err := c.Serving.ServingV1().Configurations(e.Namespace).Get(ctx, e.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		before = &servingv1.Configuration{}
	} else if err != nil {
		return err
	}
	pods := c.podsOf(ctx, e.Namespace, before.Status.LatestReadyRevisionName)
	if err := c.patch(ctx, e); err != nil {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	revision, err := c.awaitSuccessor(waiting, e, before)
	if err == nil {
		err = c.warm(waiting, revision, to, pods)
	}
	cramped := false
	if err == nil {
		err = c.awaitRevision(waiting, revision, func(short bool) error {
			cramped = cramped || short
			return nil
		})
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errNotReady, err)
	}
	ready, _ := c.census(ctx, revision)
	if e.Kind == kindService {
		if err := c.awaitTraffic(waiting, e.Name, revision); err != nil {
			return err
		}
	}
	c.Say("%s has rolled out Revision %s.", e, revision.Name)
	if pods > 1 && ready < int(pods) && (cramped || !warmsItself(revision, to)) {
		c.Say("Warning: it took the traffic with %d of %d pods. If the load needs the rest, requests queue until they have started.", ready, pods)
	}
	return nil
}

// resume sees the rollout of a Revision that still has its floor to the end, unless a later one has taken its place.
func (c Cluster) resume(ctx context.Context, e *Edit, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	revision, err := c.Serving.ServingV1().Revisions(e.Namespace).Get(ctx, e.Name, metav1.GetOptions{})
	if err != nil || revision.Labels[serving.ConfigurationLabelKey] == "" {
		return err
	}
	config, err := c.Serving.ServingV1().Configurations(e.Namespace).Get(ctx, revision.Labels[serving.ConfigurationLabelKey], metav1.GetOptions{})
	if err != nil || config.Status.LatestCreatedRevisionName != revision.Name {
		return err
	}
	if err := c.awaitFloor(ctx, revision, minScale(revision, revision.Annotations[autoscaling.MinScaleAnnotationKey])); err != nil {
		return fmt.Errorf("%w: %w", errNotReady, err)
	}
	if service := revision.Labels[serving.ServiceLabelKey]; service != "" {
		return c.awaitTraffic(ctx, service, revision)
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

// awaitSuccessor passes over the Revision of a deploy that came just before the Edit.
func (c Cluster) awaitSuccessor(ctx context.Context, e *Edit, before *servingv1.Configuration) (revision *servingv1.Revision, err error) {
	client := c.Serving.ServingV1()
	err = wait.PollUntilContextCancel(ctx, poll/4, true, func(ctx context.Context) (bool, error) {
		now, err := client.Configurations(e.Namespace).Get(ctx, e.Name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) && before.Name == "" {
			return false, nil
		} else if err != nil || now.Status.LatestCreatedRevisionName == before.Status.LatestCreatedRevisionName {
			return false, err
		}
		revision, err = client.Revisions(e.Namespace).Get(ctx, now.Status.LatestCreatedRevisionName, metav1.GetOptions{})
		return err == nil && e.Changes.madeIn(revision.Annotations), err
	})
	return revision, err
}

// awaitTraffic waits for a Service's traffic to follow its latest ready Revision.
func (c Cluster) awaitTraffic(ctx context.Context, name string, revision *servingv1.Revision) error {
	err := wait.PollUntilContextCancel(ctx, poll, true, func(ctx context.Context) (bool, error) {
		service, err := c.Serving.ServingV1().Services(revision.Namespace).Get(ctx, name, metav1.GetOptions{})
		return err == nil && service.Status.LatestReadyRevisionName == revision.Name && service.IsReady(), err
	})
	if err != nil {
		return fmt.Errorf("its new Revision %s is ready, and the traffic has yet to move there: %w", revision.Name, err)
	}
	return nil
}
