// Package defaults follows the settings that Namespaces and the ConfigMap config-defaults give to Revisions.
package defaults

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	"knative.dev/pkg/controller"
	"knative.dev/pkg/logging"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// Tracker is safe for concurrent use. What it returns must not be changed.
type Tracker struct {
	namespaces corelisters.NamespaceLister
	cluster    atomic.Pointer[map[string]string]

	mu        sync.Mutex
	listeners []func(namespace string)
}

// Start returns a Tracker once it has read the cluster. base holds the cluster's defaults where config-defaults has no such key.
func Start(ctx context.Context, kube kubernetes.Interface, systemNamespace string, base map[string]string) *Tracker {
	resync := controller.GetResyncPeriod(ctx)
	namespaces := coreinformers.NewNamespaceInformer(kube, resync, cache.Indexers{})
	_ = namespaces.SetTransform(slim) // It fails only once the informer runs.
	configMaps := coreinformers.NewFilteredConfigMapInformer(kube, systemNamespace, resync, cache.Indexers{}, func(o *metav1.ListOptions) {
		o.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, annotation.DefaultsConfigName).String()
	})
	tr := &Tracker{namespaces: corelisters.NewNamespaceLister(namespaces.GetIndexer())}
	var reading sync.Mutex
	readCluster := func() {
		reading.Lock()
		defer reading.Unlock()
		all := map[string]string{}
		maps.Copy(all, base)
		if configMap, err := corelisters.NewConfigMapLister(configMaps.GetIndexer()).ConfigMaps(systemNamespace).Get(annotation.DefaultsConfigName); err == nil {
			maps.Copy(all, annotation.ClusterDefaults(configMap.Data))
		}
		if before := tr.cluster.Swap(&all); before != nil && !maps.Equal(*before, all) {
			tr.tell(metav1.NamespaceAll)
		}
	}
	watch.On(ctx, configMaps, nil, func(*corev1.ConfigMap) { readCluster() })
	watch.On(ctx, namespaces, func(before, after *corev1.Namespace) bool { return !maps.Equal(before.Annotations, after.Annotations) },
		func(namespace *corev1.Namespace) { tr.tell(namespace.Name) })
	if err := controller.StartInformers(ctx.Done(), namespaces, configMaps); err != nil {
		logging.FromContext(ctx).Fatal("Stopped before the defaults were read: ", err)
	}
	readCluster()
	return tr
}

func slim(object any) (any, error) {
	if n, ok := object.(*corev1.Namespace); ok {
		*n = corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: n.Name, UID: n.UID, ResourceVersion: n.ResourceVersion, Annotations: annotation.NamespaceDefaults(n.Annotations),
		}}
	}
	return object, nil
}

// Of returns the Defaults of a namespace's Revisions.
func (tr *Tracker) Of(namespace string) annotation.Defaults {
	d := annotation.Defaults{Cluster: *tr.cluster.Load()}
	if n, err := tr.namespaces.Get(namespace); err == nil {
		d.Namespace = n.Annotations
	}
	return d
}

// Exists reports whether there is such a namespace.
func (tr *Tracker) Exists(namespace string) bool {
	_, err := tr.namespaces.Get(namespace)
	return err == nil
}

// OnChange calls changed after each change from now on, with no namespace if it is the cluster's.
func (tr *Tracker) OnChange(changed func(namespace string)) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.listeners = append(tr.listeners, changed)
}

func (tr *Tracker) tell(namespace string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	for _, changed := range tr.listeners {
		changed(namespace)
	}
}
