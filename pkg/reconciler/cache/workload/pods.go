// Package workload is the controllers' view of Revisions' Deployments and pods.
package workload

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/serving/pkg/apis/serving"
)

const byRevision = "revisionUID"

// Pods finds a Revision's pods without scanning its namespace.
type Pods struct{ indexer cache.Indexer }

// NewPods indexes a pod informer's store.
func NewPods(indexer cache.Indexer) (Pods, error) {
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
