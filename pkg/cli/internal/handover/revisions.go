package handover

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

const (
	poll = 200 * time.Millisecond
	// syncPatience is how long Serving has to pass an edit on to the
	// PodAutoscaler. It never does for a Revision that fails an earlier step.
	syncPatience = 10 * time.Second
)

// MoveRevisions changes the class of running Revisions, and waits until the new
// one has taken them up. No pod restarts. Each class holds the count that it
// finds for a window, as it has not seen the load that those pods are for.
func (c Cluster) MoveRevisions(ctx context.Context, p *Plan, timeout time.Duration) error {
	return each(p.Revisions, func(e *Edit) error {
		ctx, cancel := context.WithTimeout(ctx, timeout)
		defer cancel()
		if err := c.patch(ctx, e); err != nil {
			return IgnoreNotFound(err)
		}
		if err := c.awaitClass(ctx, e, p.To); err != nil {
			return fmt.Errorf("its annotations have changed, but class %s has not taken it up: %w", p.To, err)
		}
		c.Say("%s has moved.", e)
		return nil
	})
}

func (c Cluster) awaitClass(ctx context.Context, e *Edit, class string) error {
	pas, began := c.Serving.AutoscalingV1alpha1().PodAutoscalers(e.Namespace), time.Now()
	return wait.PollUntilContextCancel(ctx, poll, true, func(ctx context.Context) (bool, error) {
		pa, err := pas.Get(ctx, e.Name, metav1.GetOptions{})
		switch {
		case err != nil:
			return true, IgnoreNotFound(err)
		case pa.Class() == class:
			return c.takenUp(ctx, pa)
		case time.Since(began) > syncPatience:
			if _, err := pas.Patch(ctx, e.Name, types.MergePatchType, e.body(), metav1.PatchOptions{}); !apierrors.IsForbidden(err) {
				return false, err
			}
		}
		return false, nil
	})
}

// takenUp looks for the first thing that each class leaves on a PodAutoscaler.
//
// The KPA's Metric stays when a Revision comes to Headroom. The KPA's decider
// lives on until the stock autoscaler restarts, and without a Metric it would
// log an error every 2 s, and apply its last count if the Revision came back.
func (c Cluster) takenUp(ctx context.Context, pa *v1alpha1.PodAutoscaler) (bool, error) {
	idle := pa.Spec.Reachability == v1alpha1.ReachabilityUnreachable
	if pa.Class() == autoscaling.KPA {
		_, err := c.Serving.AutoscalingV1alpha1().Metrics(pa.Namespace).Get(ctx, pa.Name, metav1.GetOptions{})
		return err == nil || idle || c.Going(ctx, pa.Namespace), IgnoreNotFound(err)
	}
	if found, err := c.removeHPA(ctx, pa); found || err != nil {
		return false, err
	}
	return idle || pa.Status.GetCondition(explain.DecidedCondition) != nil, nil
}

// removeHPA deletes the HorizontalPodAutoscaler that the HPA class leaves, which
// would go on scaling. A user who may read none is not stopped.
func (c Cluster) removeHPA(ctx context.Context, pa *v1alpha1.PodAutoscaler) (found bool, err error) {
	hpas := c.Kube.AutoscalingV2().HorizontalPodAutoscalers(pa.Namespace)
	hpa, err := hpas.Get(ctx, pa.Name, metav1.GetOptions{})
	switch {
	case apierrors.IsForbidden(err):
		return false, nil
	case err != nil || !metav1.IsControlledBy(hpa, pa):
		return false, IgnoreNotFound(err)
	}
	return true, IgnoreNotFound(hpas.Delete(ctx, pa.Name, metav1.DeleteOptions{}))
}

// Going reports whether a namespace is being deleted. Its Revisions can last
// for minutes more, but nothing can be made there, not even a Metric.
func (c Cluster) Going(ctx context.Context, namespace string) bool {
	n, err := c.Kube.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
	return err == nil && n.DeletionTimestamp != nil
}
