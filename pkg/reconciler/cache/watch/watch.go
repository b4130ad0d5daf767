// Package watch follows informers' events, and keeps values that are made from their caches.
package watch

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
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
