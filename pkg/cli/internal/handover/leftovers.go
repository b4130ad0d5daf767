package handover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"knative.dev/pkg/apis"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

var servingsConditions = []apis.ConditionType{
	v1alpha1.PodAutoscalerConditionReady, v1alpha1.PodAutoscalerConditionActive,
	v1alpha1.PodAutoscalerConditionScaleTargetInitialized, v1alpha1.PodAutoscalerConditionSKSReady,
}

// RemoveLeftovers takes Headroom's conditions and records off the Revisions of a
// Scope that it no longer scales. No other class reads or renews them. From those that
// it does scale, it takes the HorizontalPodAutoscaler that an interrupted run has left.
// What pre-warming has learned stays for a move back, until RemoveRecords.
func (c Cluster) RemoveLeftovers(ctx context.Context, s Scope) error {
	pas, err := c.Serving.AutoscalingV1alpha1().PodAutoscalers(s.Namespace).List(ctx, s.selector())
	if err != nil {
		return fmt.Errorf("listing PodAutoscalers: %w", err)
	}
	var errs []error
	for i := range pas.Items {
		if pa := &pas.Items[i]; pa.Class() == annotation.Class {
			_, err := c.removeHPA(ctx, pa)
			errs = append(errs, err)
		} else if pa.Status.GetCondition(explain.DecidedCondition) != nil {
			// The conditions go last: they are how a second run finds the rest.
			err := c.reduceRecord(ctx, pa)
			if err == nil {
				err = retry.RetryOnConflict(retry.DefaultBackoff, func() error { return c.removeConditions(ctx, pa) })
			}
			errs = append(errs, IgnoreNotFound(err))
		}
	}
	return errors.Join(errs...)
}

func (c Cluster) removeConditions(ctx context.Context, listed *v1alpha1.PodAutoscaler) error {
	pas := c.Serving.AutoscalingV1alpha1().PodAutoscalers(listed.Namespace)
	pa, err := pas.Get(ctx, listed.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	kept, err := json.Marshal(slices.DeleteFunc(pa.Status.Conditions, func(c apis.Condition) bool { return !slices.Contains(servingsConditions, c.Type) }))
	if err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q},"status":{"conditions":%s}}`, pa.ResourceVersion, kept)
	_, err = pas.Patch(ctx, pa.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
	return err
}

// CountLeftovers counts the PodAutoscalers in the cluster that Headroom has, or has left a condition or a record on.
func (c Cluster) CountLeftovers(ctx context.Context) (n int, err error) {
	pas, err := c.Serving.AutoscalingV1alpha1().PodAutoscalers("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return 0, fmt.Errorf("listing PodAutoscalers: %w", err)
	}
	recorded, err := c.recorded(ctx)
	for i := range pas.Items {
		if pa := &pas.Items[i]; pa.Class() == annotation.Class || pa.Status.GetCondition(explain.DecidedCondition) != nil {
			delete(recorded, types.NamespacedName{Namespace: pa.Namespace, Name: pa.Spec.ScaleTargetRef.Name})
			n++
		}
	}
	return n + len(recorded), err
}
