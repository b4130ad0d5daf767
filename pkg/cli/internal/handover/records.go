package handover

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
)

// reduceRecord removes a Revision's record, but for what pre-warming needs.
func (c Cluster) reduceRecord(ctx context.Context, pa *v1alpha1.PodAutoscaler) error {
	key := types.NamespacedName{Namespace: pa.Namespace, Name: pa.Spec.ScaleTargetRef.Name}
	d, err := c.Kube.AppsV1().Deployments(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if err != nil {
		return IgnoreNotFound(err)
	}
	var kept *string
	clock := record.Clock{Wall: time.Now().Truncate(time.Millisecond)}
	if r, err := record.Decode(d.Annotations[record.Key], clock); err == nil && r.Prewarm != nil {
		text := record.Encode(&record.Record{Replicas: r.Replicas, StartTime: r.StartTime, Prewarm: r.Prewarm}, clock)
		kept = &text
	}
	return c.writeRecord(ctx, key, pa.Name, kept)
}

// RemoveRecords takes the record off every Deployment in the cluster.
func (c Cluster) RemoveRecords(ctx context.Context) error {
	recorded, err := c.recorded(ctx)
	errs := []error{err}
	for key, revision := range recorded {
		errs = append(errs, c.writeRecord(ctx, key, revision, nil))
	}
	return errors.Join(errs...)
}

// recorded returns the Revision of each Deployment in the cluster that has a record.
func (c Cluster) recorded(ctx context.Context) (map[types.NamespacedName]string, error) {
	all, err := c.Kube.AppsV1().Deployments("").List(ctx, metav1.ListOptions{LabelSelector: serving.RevisionLabelKey})
	if err != nil {
		return nil, fmt.Errorf("listing Deployments: %w", err)
	}
	recorded := map[types.NamespacedName]string{}
	for i := range all.Items {
		if d := &all.Items[i]; metav1.HasAnnotation(d.ObjectMeta, record.Key) {
			recorded[types.NamespacedName{Namespace: d.Namespace, Name: d.Name}] = d.Labels[serving.RevisionLabelKey]
		}
	}
	return recorded, nil
}

// writeRecord includes the copies that Kubernetes puts on a Deployment's ReplicaSets. With no text, it removes them.
func (c Cluster) writeRecord(ctx context.Context, deployment types.NamespacedName, revision string, text *string) error {
	value, err := json.Marshal(text)
	if err != nil {
		return err
	}
	apps, patch := c.Kube.AppsV1(), fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, record.Key, value)
	if _, err := apps.Deployments(deployment.Namespace).Patch(ctx, deployment.Name, types.MergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return IgnoreNotFound(err)
	}
	replicaSets := apps.ReplicaSets(deployment.Namespace)
	sets, err := replicaSets.List(ctx, metav1.ListOptions{LabelSelector: serving.RevisionLabelKey + "=" + revision})
	if err != nil {
		return err
	}
	for i := range sets.Items {
		if _, err := replicaSets.Patch(ctx, sets.Items[i].Name, types.MergePatchType, patch, metav1.PatchOptions{}); IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
