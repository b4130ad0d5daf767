//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"knative.dev/pkg/hash"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

var shardLeases = []string{"headroom.controller.00-of-03", "headroom.controller.01-of-03", "headroom.controller.02-of-03"}

// shard is a namespace, and the lease that it falls under.
type shard struct {
	*rig.Rig
	lease string
	svc   *rig.Service
}

// TestThreeControllersShareTheNamespaces begins with one controller that holds every lease, so that
// two of them have to be handed over while overrides and budgets are at work.
func TestThreeControllersShareTheNamespaces(t *testing.T) {
	r := rig.NewSerial(t)
	// Cleanups run last to first, so this one finds the settings restored.
	t.Cleanup(func() {
		restartControllers(r, 2)
		r.WaitLeader()
	})
	shards := newShards(r)
	r.Configure(rig.SystemNamespace, "config-leader-election", "buckets", "3")
	restartControllers(r, 1)
	waitHolders(r, 1)
	r.Scale(rig.SystemNamespace, rig.Controller, 3)

	// Each override wants three pods, and each budget has room for fewer.
	for _, s := range shards {
		mustApply(s.Rig, scalingManifest("ScaleBudget", "pods", "limits: {pods: 1}"))
		s.svc = s.Service("shop").Set("initial-scale", "0").Submit()
	}
	for _, s := range shards {
		s.svc.WaitReady()
		applyOverride(s.Rig, "floor", "target: {service: shop}, minScale: 3")
	}
	for _, s := range shards {
		waitOverride(s.Rig, "floor", "Active")
		s.svc.Get("")
	}
	wantCounts(shards, "[0 1]")

	holders := waitHolders(r, 3)
	for _, s := range shards {
		mustApply(s.Rig, scalingManifest("ScaleBudget", "pods", "limits: {pods: 2}"))
	}
	wantCounts(shards, "[0 1 2]")

	r.Must(r.Kube.CoreV1().Pods(rig.SystemNamespace).Delete(r.Ctx, holders[0], metav1.DeleteOptions{}))
	r.Eventually("another holder", func() error { return rig.Equal(slices.Contains(holdersOf(r), holders[0]), false) })
	for _, s := range shards {
		mustApply(s.Rig, scalingManifest("ScaleBudget", "pods", "limits: {pods: 4}"))
	}
	wantCounts(shards, "[0 1 2 3]")
}

// newShards finds a namespace for each lease.
func newShards(r *rig.Rig) (shards []*shard) {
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

func wantCounts(shards []*shard, counts string) {
	for _, s := range shards {
		s.Eventually("the counts "+counts, func() error { return rig.Equal(fmt.Sprint(s.svc.Revision.History().Counts()), counts) })
	}
}

// restartControllers replaces the controllers as a user would, one by one.
func restartControllers(r *rig.Rig, replicas int) {
	r.Scale(rig.SystemNamespace, rig.Controller, replicas)
	r.Run("kubectl", "--namespace", rig.SystemNamespace, "rollout", "restart", "deployment", rig.Controller)
	r.Run("kubectl", "--namespace", rig.SystemNamespace, "rollout", "status", "deployment", rig.Controller, "--timeout", r.Timeout.String())
}

// waitHolders waits until a number of controllers hold all the leases between them, and names them.
func waitHolders(r *rig.Rig, want int) (holders []string) {
	r.Eventually(fmt.Sprint(want, " holders"), func() error {
		if holders = holdersOf(r); len(holders) != want || slices.Contains(holders, "") {
			return fmt.Errorf("they are %q", holders)
		}
		return nil
	})
	return holders
}

// holdersOf has an empty name if a lease is free.
func holdersOf(r *rig.Rig) []string {
	holders := sets.New[string]()
	for _, name := range shardLeases {
		holder := ""
		if lease, err := r.Kube.CoordinationV1().Leases(rig.SystemNamespace).Get(r.Ctx, name, metav1.GetOptions{}); err == nil {
			holder = rig.Holder(lease)
		}
		holders.Insert(holder)
	}
	return sets.List(holders)
}
