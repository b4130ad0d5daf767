package leader

import (
	"context"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
)

// oneLease is an API server that holds one lease.
type oneLease struct {
	coordinationclient.LeaseInterface
	lease *coordinationv1.Lease
}

func (o *oneLease) Get(context.Context, string, metav1.GetOptions) (*coordinationv1.Lease, error) {
	return o.lease, nil
}

func (o *oneLease) Update(_ context.Context, lease *coordinationv1.Lease, _ metav1.UpdateOptions) (*coordinationv1.Lease, error) {
	o.lease = lease
	return lease, nil
}

func TestOnlyTheHolderReleasesALease(t *testing.T) {
	heldBy := func(holder string) *coordinationv1.Lease {
		return &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "lease"}, Spec: coordinationv1.LeaseSpec{HolderIdentity: &holder}}
	}
	for holder, want := range map[string]string{"us": "", "successor": "successor"} {
		server := &oneLease{}
		client := leases{server, New(7 * time.Second)}
		if _, err := client.Update(t.Context(), heldBy("us"), metav1.UpdateOptions{}); err != nil {
			t.Fatal(err)
		}
		server.lease = heldBy(holder)

		_, err := client.Update(t.Context(), heldBy(""), metav1.UpdateOptions{})
		if got := *server.lease.Spec.HolderIdentity; got != want || (err == nil) != (want == "") {
			t.Errorf("releasing a lease held by %q left it with %q (error: %v), want %q", holder, got, err, want)
		}
	}
}
