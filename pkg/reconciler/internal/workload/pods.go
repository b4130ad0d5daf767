// Package workload is the controllers' view of Revisions' Deployments and pods.
package workload

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	sksinformer "knative.dev/networking/pkg/client/injection/informers/networking/v1alpha1/serverlessservice"
	deploymentinformer "knative.dev/pkg/client/injection/kube/informers/apps/v1/deployment/filtered"
	podinformer "knative.dev/pkg/client/injection/kube/informers/core/v1/pod/filtered"
	"knative.dev/pkg/logging"
	"knative.dev/serving/pkg/apis/serving"
	painformer "knative.dev/serving/pkg/client/injection/informers/autoscaling/v1alpha1/podautoscaler"
	revisioninformer "knative.dev/serving/pkg/client/injection/informers/serving/v1/revision"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/internal/slim"
)

const byRevision = "revisionUID"

// Pods finds a Revision's pods without scanning its namespace.
type Pods struct{ indexer cache.Indexer }

// NewPods indexes a pod informer's store, unless it has been already.
func NewPods(indexer cache.Indexer) (Pods, error) {
	if _, done := indexer.GetIndexers()[byRevision]; done {
		return Pods{indexer}, nil
	}
	return Pods{indexer}, indexer.AddIndexers(cache.Indexers{byRevision: func(obj any) ([]string, error) {
		if pod, ok := obj.(*corev1.Pod); ok {
			return []string{pod.Labels[serving.RevisionUID]}, nil
		}
		return nil, nil
	}})
}

// Of returns the pods of the Revision with a UID. They must not be changed.
func (p Pods) Of(revisionUID string) []*corev1.Pod {
	objects, _ := p.indexer.ByIndex(byRevision, revisionUID) // It fails only for an unknown index.
	pods := make([]*corev1.Pod, 0, len(objects))
	for _, obj := range objects {
		if pod, ok := obj.(*corev1.Pod); ok {
			pods = append(pods, pod)
		}
	}
	return pods
}

// Setup indexes the injected pod informer, and slims the caches of all that
// makes up a Revision. It must run before the informers do.
func Setup(ctx context.Context) Pods {
	podCache := podinformer.Get(ctx, serving.RevisionUID).Informer()
	slim.Caches(ctx, podCache, deploymentinformer.Get(ctx, serving.RevisionUID).Informer(),
		revisioninformer.Get(ctx).Informer(), painformer.Get(ctx).Informer(), sksinformer.Get(ctx).Informer())
	pods, err := NewPods(podCache.GetIndexer())
	if err != nil {
		logging.FromContext(ctx).Fatal("Could not index pods: ", err)
	}
	return pods
}
