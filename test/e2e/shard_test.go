//go:build e2e

package e2e

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/hash"

	"github.com/headroom-autoscaler/headroom/test/internal/rig"
)

var shardLeases = []string{"headroom.controller.00-of-03", "headroom.controller.01-of-03", "headroom.controller.02-of-03"}

// shard is a namespace, and the controller that leads it.
type shard struct {
	*rig.Rig
	lease, leader string
	svc           *rig.Service
}

func TestThreeControllersShareTheNamespaces(t *testing.T) {
	r := rig.NewSerial(t)
	// Cleanups run last to first, so this one finds the settings restored.
	t.Cleanup(func() {
		replaceControllers(r, 2)
		r.WaitLeader()
		for _, lease := range shardLeases {
			r.Must(r.Kube.CoordinationV1().Leases(rig.SystemNamespace).Delete(r.Ctx, lease, metav1.DeleteOptions{}))
		}
	})
	shards := reserveShards(r)
	r.Configure(rig.SystemNamespace, "config-leader-election", "buckets", "3")
	for i, pod := range replaceControllers(r, 3) {
		shards[i].giveTo(pod)
	}

	// Each override wants three pods, and each budget has room for one.
	for _, s := range shards {
		mustApply(s.Rig, scalingManifest("ScaleBudget", "pods", "limits: {pods: 1}"))
		s.svc = s.Service("shop").Set("initial-scale", "0").Submit()
	}
	for _, s := range shards {
		s.svc.WaitReady()
	}
	var requests []func() (rig.Reply, error)
	for _, s := range shards {
		requests = append(requests, s.svc.Go(""))
	}
	for i, s := range shards {
		_, err := requests[i]()
		r.Must(err)
		applyOverride(s.Rig, "floor", "target: {service: shop}, minScale: 3")
		waitOverride(s.Rig, "floor", "Active")
		if holder := s.holder(); holder != s.leader {
			t.Errorf("%s passed from %s to %s", s.lease, s.leader, holder)
		}
	}

	r.Must(r.Kube.CoreV1().Pods(rig.SystemNamespace).Delete(r.Ctx, shards[0].leader, metav1.DeleteOptions{}))
	r.Eventually("a new leader for "+shards[0].lease, func() error {
		if holder := shards[0].holder(); holder == "" || holder == shards[0].leader {
			return fmt.Errorf("%q holds it", holder)
		}
		return nil
	})
	for _, s := range shards {
		mustApply(s.Rig, scalingManifest("ScaleBudget", "pods", "limits: {pods: 2}"))
	}
	for _, s := range shards {
		s.Eventually("the floor, cut by each budget in turn", func() error {
			return rig.Equal(fmt.Sprint(s.svc.Revision.History().Counts()), "[0 1 2]")
		})
	}
}

// reserveShards holds every lease, as one controller could win them all, and finds a namespace for each.
func reserveShards(r *rig.Rig) (shards []*shard) {
	for _, name := range shardLeases {
		_, err := r.Kube.CoordinationV1().Leases(rig.SystemNamespace).Create(r.Ctx, &coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec:       coordinationv1.LeaseSpec{HolderIdentity: ptr.To("test"), LeaseDurationSeconds: ptr.To[int32](3600)},
		}, metav1.CreateOptions{})
		r.Must(err)
	}
	buckets := hash.NewBucketSet(sets.New(shardLeases...))
	for len(shards) < len(shardLeases) {
		s := &shard{Rig: rig.NewSerial(r.T)}
		s.lease = buckets.Owner(types.NamespacedName{Namespace: s.Namespace}.String())
		if !slices.ContainsFunc(shards, func(other *shard) bool { return other.lease == s.lease }) {
			shards = append(shards, s)
		}
	}
	return shards
}

// replaceControllers stops every controller, and names the new ones once they are ready.
func replaceControllers(r *rig.Rig, replicas int) (pods []string) {
	const app = "headroom-controller"
	r.Run("kubectl", "--namespace", rig.SystemNamespace, "scale", "deployment/"+app, "--replicas=0")
	r.Eventually("no controller", func() error { return rig.Equal(len(r.ReadyPodsOf(rig.SystemNamespace, app)), 0) })
	r.Run("kubectl", "--namespace", rig.SystemNamespace, "scale", "deployment/"+app, fmt.Sprint("--replicas=", replicas))
	r.Eventually("new controllers", func() error {
		pods = r.ReadyPodsOf(rig.SystemNamespace, app)
		return rig.Equal(len(pods), replicas)
	})
	return pods
}

var electorIdentity = regexp.MustCompile(`headroom-controller-[a-z0-9-]+_[0-9a-f-]{36}`)

func (s *shard) giveTo(pod string) {
	var identity []byte
	s.Eventually("the identity of "+pod, func() error {
		log, err := s.Kube.CoreV1().Pods(rig.SystemNamespace).GetLogs(pod, &corev1.PodLogOptions{}).DoRaw(s.Ctx)
		if identity = electorIdentity.Find(log); identity == nil {
			return errors.Join(errors.New("it is not in the log"), err)
		}
		return nil
	})
	patch := fmt.Appendf(nil, `{"spec":{"holderIdentity":%q}}`, identity)
	_, err := s.Kube.CoordinationV1().Leases(rig.SystemNamespace).Patch(s.Ctx, s.lease, types.MergePatchType, patch, metav1.PatchOptions{})
	s.Must(err)
	s.leader = pod
}

func (s *shard) holder() string {
	lease, err := s.Kube.CoordinationV1().Leases(rig.SystemNamespace).Get(s.Ctx, s.lease, metav1.GetOptions{})
	s.Must(err)
	return rig.Holder(lease)
}

func TestLeaseRenewalsHaveTheAPIServersPriority(t *testing.T) {
	r := rig.New(t)
	r.RequireLocal()
	dispatched := regexp.MustCompile(`apiserver_flowcontrol_dispatched_requests_total\{flow_schema="headroom-leases",priority_level="leader-election"\} [1-9]`)
	r.Eventually("a renewal at that priority", func() error {
		metrics, err := r.Kube.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(r.Ctx)
		if err != nil {
			return err
		}
		return rig.Equal(dispatched.Match(metrics), true)
	})
}
