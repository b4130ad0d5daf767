package rig

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Controller names the controllers' Deployment, and is the label "app" of its pods.
const Controller = "headroom-controller"

// LeaseName is the controllers' lease, with the default of one bucket.
const LeaseName = "headroom.controller.00-of-01"

// Holder names the pod that holds a lease. It is empty once the lease is released.
func Holder(lease *coordinationv1.Lease) string {
	pod, _, _ := strings.Cut(ptr.Deref(lease.Spec.HolderIdentity, ""), "_")
	return pod
}

// Lease reads the controllers' lease.
func (r *Rig) Lease() *coordinationv1.Lease {
	r.T.Helper()
	lease, err := r.Kube.CoordinationV1().Leases(SystemNamespace).Get(r.Ctx, LeaseName, metav1.GetOptions{})
	r.Must(err)
	return lease
}

// WaitLeader waits until two controllers are ready and one of them renews the lease, and names them.
func (r *Rig) WaitLeader() (leader, standby string) {
	r.T.Helper()
	before := r.Lease()
	r.Eventually("a leader and a standby", func() error {
		ready, lease := r.ReadyPodsOf(SystemNamespace, Controller), r.Lease()
		i := slices.Index(ready, Holder(lease))
		if len(ready) != 2 || i < 0 {
			return fmt.Errorf("%v are ready, and %q holds the lease", ready, Holder(lease))
		}
		if lease.ResourceVersion == before.ResourceVersion {
			return errors.New("the lease is not being renewed")
		}
		leader, standby = ready[i], ready[1-i]
		return nil
	})
	return leader, standby
}
