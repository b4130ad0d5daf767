//go:build e2e

package e2e

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// One test, so that the edits to Serving's ConfigMaps share one serial stretch.
func TestServingsSettingsApplyLive(t *testing.T) {
	r := rig.NewSerial(t)
	r.Configure(rig.ServingNamespace, "config-autoscaler", "pod-autoscaler-class", "headroom")
	// From now on pods are read through their private Service, as behind a mesh.
	r.Configure(rig.ServingNamespace, "config-network", "mesh-compatibility-mode", "enabled")

	svc := r.Service("plain").Set("class-", "", "target-burst-capacity", "0", "min-scale", "1").Create()
	v := svc.Revision
	r.Must(rig.Equal(v.PodAutoscaler().Class(), "headroom"))
	v.WaitServe()
	svc.Hold(3).WaitServed(3)
	r.Must(rig.Equal(v.Replicas(), 1))

	// The newest report needs two pods now, and only a scrape can show that.
	r.Configure(rig.ServingNamespace, "config-autoscaler", "container-concurrency-target-percentage", "100")
	r.Configure(rig.ServingNamespace, "config-autoscaler", "container-concurrency-target-default", "2")
	v.WaitPods(2)
	v.WaitCondition("LoadKnown", corev1.ConditionTrue)
}
