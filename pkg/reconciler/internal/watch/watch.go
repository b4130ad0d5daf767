// Package watch turns informers' events into work on whole namespaces.
package watch

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"knative.dev/pkg/logging"
)

// On calls handle for each object that is added or deleted, and for each update
// that matters. A nil matters takes them all.
func On[T metav1.Object](ctx context.Context, informer cache.SharedIndexInformer, matters func(before, after T) bool, handle func(T)) {
	each := func(obj any) {
		if tombstone, ok := obj.(cache.DeletedFinalStateUnknown); ok {
			obj = tombstone.Obj
		}
		if object, ok := obj.(T); ok {
			handle(object)
		}
	}
	Add(ctx, informer, cache.ResourceEventHandlerFuncs{AddFunc: each, DeleteFunc: each, UpdateFunc: func(oldObj, newObj any) {
		before, _ := oldObj.(T)
		after, _ := newObj.(T)
		// After a gap in the watch, an object made anew comes as an update.
		if matters == nil || before.GetUID() != after.GetUID() || matters(before, after) {
			handle(after)
		}
	}})
}

// Add adds a handler to an informer that has not been stopped.
func Add(ctx context.Context, informer cache.SharedIndexInformer, handler cache.ResourceEventHandler) {
	if _, err := informer.AddEventHandler(handler); err != nil {
		logging.FromContext(ctx).Fatal("Could not watch: ", err)
	}
}

// SpecChanged reports whether an update changed an object's spec.
func SpecChanged[T metav1.Object](before, after T) bool {
	return before.GetGeneration() != after.GetGeneration()
}

// Any reports whether an informer holds an object in a namespace.
func Any(informer cache.SharedIndexInformer, namespace string) bool {
	keys, _ := informer.GetIndexer().IndexKeys(cache.NamespaceIndex, namespace) // It fails only for an unknown index.
	return len(keys) > 0
}

// Namespaces returns a queue whose namespaces are passed to refresh, one at a
// time, from when the informers have synced until ctx ends.
func Namespaces(ctx context.Context, refresh func(namespace string), informers ...cache.SharedIndexInformer) workqueue.TypedDelayingInterface[string] {
	queue := workqueue.NewTypedDelayingQueue[string]()
	context.AfterFunc(ctx, queue.ShutDown)
	go func() {
		for _, informer := range informers {
			if !cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
				return
			}
		}
		for namespace, stop := queue.Get(); !stop; namespace, stop = queue.Get() {
			refresh(namespace)
			queue.Done(namespace)
		}
	}()
	return queue
}
