//go:build e2e

package bench

import (
	"fmt"
	"testing"
	"time"

	"k8s.io/utils/ptr"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// TestTags measures the controllers while one Revision of a Service wakes and serves, and all the others sleep behind tags.
func TestTags(t *testing.T) {
	r := rig.NewSerial(t)
	r.RequireLocal()
	r.Timeout = 5 * time.Minute
	m := freshMeter(r)
	svc := r.Service("shop").Set("initial-scale", "0").Create()
	first := svc.Revision
	traffic := []servingv1.TrafficTarget{{RevisionName: first.Name, Percent: ptr.To[int64](100)}}
	for _, tags := range []int{15, 60} {
		for len(traffic) <= tags {
			v := svc.Edit()
			traffic = append(traffic, servingv1.TrafficTarget{RevisionName: v.Name, Tag: fmt.Sprint("t", len(traffic)), Percent: ptr.To[int64](0)})
		}
		svc.Update(func(s *servingv1.Service) { s.Spec.Traffic = traffic })
		svc.WaitReady()
		first.WaitReplicas(0)
		settle(r, 5*time.Second)

		load := svc.Steady(2, 100*time.Millisecond)
		cpu, _ := m.measure(r, 10*time.Second)
		load.Stop()
		r.Must(rig.Equal(first.Replicas(), 1))
		m.record(r, headroom, fmt.Sprintf("A wake among %d tags: CPU (millicores)", tags), cpu)
	}
}
