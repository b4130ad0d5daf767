package autoscaler

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	appsclient "k8s.io/client-go/kubernetes/typed/apps/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	kuberecord "k8s.io/client-go/tools/record"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	"k8s.io/utils/ptr"
	netlisters "knative.dev/networking/pkg/client/listers/networking/v1alpha1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"
	servinglisters "knative.dev/serving/pkg/client/listers/serving/v1"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/servingconfig"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/source"
	"github.com/headroom-autoscaler/headroom/pkg/source/gauge"
)

// cluster is the engine's hands: it implements engine.Cluster on Kubernetes.
type cluster struct {
	leads        func(namespace string) bool
	whileLeading func(namespace string, do func() error) error
	enqueue      func(engine.Key)

	scaling  appsclient.DeploymentsGetter
	marking  coreclient.PodsGetter
	metrics  metricsclient.PodMetricsesGetter
	recorder kuberecord.EventRecorder

	pas       palisters.PodAutoscalerLister
	sks       netlisters.ServerlessServiceLister
	revisions servinglisters.RevisionLister
	pods      workload.Pods
	config    *servingconfig.Settings
	defaults  func(namespace string) annotation.Defaults

	read     func(context.Context, source.Pods) source.Round
	gauges   func(context.Context, observe.Poll, []gauge.Pod) []observe.Usage
	prober   http.RoundTripper
	markIdle bool

	spread spread
}

func (c *cluster) Leads(namespace string) bool { return c.leads(namespace) }

func (c *cluster) Changed(key engine.Key) { c.enqueue(key) }

func (c *cluster) podAutoscaler(key engine.Key) (*v1alpha1.PodAutoscaler, error) {
	return c.pas.PodAutoscalers(key.Namespace).Get(key.Name)
}

func targetOf(d *appsv1.Deployment) engine.Target {
	return engine.Target{
		UID: d.UID, Generation: d.Generation, Version: d.ResourceVersion,
		Replicas: ptr.Deref(d.Spec.Replicas, 1), Record: d.Annotations[record.Key],
	}
}

func (c *cluster) Read(ctx context.Context, key engine.Key) (engine.Target, error) {
	pa, err := c.podAutoscaler(key)
	if err != nil {
		return engine.Target{}, err
	}
	d, err := c.scaling.Deployments(key.Namespace).Get(ctx, pa.Spec.ScaleTargetRef.Name, metav1.GetOptions{})
	if err != nil {
		return engine.Target{}, err
	}
	return targetOf(d), nil
}

// scalePatch is a merge patch. Its resourceVersion makes it conditional.
type scalePatch struct {
	Metadata struct {
		ResourceVersion string            `json:"resourceVersion"`
		Annotations     map[string]string `json:"annotations"`
	} `json:"metadata"`
	Spec struct {
		Replicas int32 `json:"replicas"`
	} `json:"spec"`
}

func (c *cluster) Write(ctx context.Context, key engine.Key, change engine.Change) (engine.Target, error) {
	pa, err := c.podAutoscaler(key)
	if err != nil {
		return engine.Target{}, err
	}
	if !ours(pa) {
		return engine.Target{}, fmt.Errorf("the class is now %s", pa.Class())
	}
	var patch scalePatch
	patch.Metadata.ResourceVersion, patch.Metadata.Annotations = change.Version, map[string]string{record.Key: change.Record}
	patch.Spec.Replicas = change.To
	body, err := json.Marshal(patch)
	if err != nil {
		return engine.Target{}, err
	}

	var d *appsv1.Deployment
	err = c.whileLeading(key.Namespace, func() (err error) {
		d, err = c.scaling.Deployments(key.Namespace).Patch(ctx, pa.Spec.ScaleTargetRef.Name, types.MergePatchType, body, metav1.PatchOptions{FieldManager: fieldManager})
		return err
	})
	switch {
	case apierrors.IsConflict(err):
		return engine.Target{}, engine.ErrConflict
	case refused(err):
		return engine.Target{}, &engine.Refusal{Cause: err.Error()}
	case err != nil:
		return engine.Target{}, err
	}
	if change.From != change.To {
		c.recorder.Event(pa, corev1.EventTypeNormal, explain.ScaledReason, explain.ScaledMessage(change.From, change.To, string(change.Reason)))
	}
	return targetOf(d), nil
}

const fieldManager = "headroom"
