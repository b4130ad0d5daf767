package rig

import (
	"context"
	"encoding/json"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/serving/pkg/apis/autoscaling"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// Configure sets one key of a ConfigMap until the test ends. For serial tests only.
func (r *Rig) Configure(namespace, name, key, value string) {
	r.T.Helper()
	restore, err := r.configure(r.Ctx, namespace, name, key, value)
	r.Must(err)
	r.T.Cleanup(func() { r.Must(restore()) })
}

func (c *Cluster) configure(ctx context.Context, namespace, name, key, value string) (restore func() error, err error) {
	configMaps := c.Kube.CoreV1().ConfigMaps(namespace)
	write := func(value *string) error {
		patch, err := json.Marshal(map[string]map[string]*string{"data": {key: value}})
		if err == nil {
			_, err = configMaps.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{})
		}
		return err
	}
	before, err := configMaps.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	var old *string // In a merge patch, null removes the key.
	if value, ok := before.Data[key]; ok {
		old = &value
	}
	return func() error { return write(old) }, write(&value)
}

// zeroScale is Serving's allow-zero-initial-scale. It changes nothing for a Revision that does not ask for it, so
// the first test that asks turns it on for the rest of the run, parallel tests included.
var zeroScale struct {
	sync.Mutex
	restore func() error
}

// allowInitialScale has Serving accept the Service's initial-scale.
func (r *Rig) allowInitialScale(service *servingv1.Service) {
	r.T.Helper()
	if service.Spec.Template.Annotations[autoscaling.InitialScaleAnnotationKey] != "0" {
		return
	}
	zeroScale.Lock()
	defer zeroScale.Unlock()
	if zeroScale.restore != nil {
		return
	}
	restore, err := r.configure(context.Background(), ServingNamespace, "config-autoscaler", "allow-zero-initial-scale", "true")
	r.Must(err)
	zeroScale.restore = restore
	r.Eventually("Serving to allow an initial scale of 0", func() error {
		_, err := r.Serving.ServingV1().Services(r.Namespace).Create(r.Ctx, service, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err
	})
}

// restoreSettings undoes what outlasts a test.
func restoreSettings() error {
	if zeroScale.restore == nil {
		return nil
	}
	return zeroScale.restore()
}
