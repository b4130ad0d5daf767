//go:build e2e

package e2e

import (
	"context"
	"errors"
	"io"
	"sync"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// crowdedLevel puts the controller, and a user who crowds it out, in a priority level with one seat and no queue.
// The precedence is that of the FlowSchemas that cluster administrators add.
const crowdedLevel = `
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: e2e-crowded}
spec:
  type: Limited
  limited: {nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: {type: Reject}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: e2e-crowded}
spec:
  priorityLevelConfiguration: {name: e2e-crowded}
  matchingPrecedence: 1000
  rules:
    - subjects:
        - {kind: ServiceAccount, serviceAccount: {namespace: headroom-system, name: headroom-controller}}
        - {kind: ServiceAccount, serviceAccount: {namespace: headroom-system, name: e2e-crowd}}
      resourceRules:
        - {apiGroups: ["*"], resources: ["*"], verbs: ["*"], namespaces: ["*"], clusterScope: true}
`

func TestTheLeaseOutlastsThrottling(t *testing.T) {
	r := rig.NewSerial(t)
	r.RequireLocal()
	svc := r.Service("asleep").Set("initial-scale", "0").Create()
	svc.Revision.WaitProxy()
	r.WaitLeader()
	before := r.Lease()

	release := crowdOutController(r)
	reply, renewed, version := svc.Go(""), time.Now(), before.ResourceVersion
	// That is longer than a lease lasts.
	r.Consistently(12*time.Second, "renewals, while all else is refused", func() error {
		lease := r.Lease()
		if lease.ResourceVersion != version {
			renewed, version = time.Now(), lease.ResourceVersion
		}
		if time.Since(renewed) > 7*time.Second {
			return errors.New("the lease was not renewed within its deadline")
		}
		return errors.Join(rig.Equal(*lease.Spec.HolderIdentity, *before.Spec.HolderIdentity), rig.Equal(svc.Revision.Replicas(), 0))
	})
	release()
	_, err := reply()
	r.Must(err)
}

// crowdOutController takes the level's seat, with a request whose body does not end.
func crowdOutController(r *rig.Rig) (release func()) {
	mustApply(r, crowdedLevel)
	r.T.Cleanup(func() { r.Run("kubectl", "delete", "flowschema,prioritylevelconfiguration", "e2e-crowded") })
	config := rest.CopyConfig(r.Config)
	config.Impersonate.UserName = "system:serviceaccount:headroom-system:e2e-crowd"
	// Every user may ask who they are.
	ask := func() *rest.Request {
		return kubernetes.NewForConfigOrDie(config).AuthenticationV1().RESTClient().Post().Resource("selfsubjectreviews").
			SetHeader("Content-Type", "application/json").MaxRetries(0)
	}

	ctx, cancel := context.WithCancel(r.Ctx)
	var asking sync.WaitGroup
	release = func() {
		cancel()
		asking.Wait()
	}
	r.T.Cleanup(release)
	// A request that comes before the level is in force, or meets one of the controller's, does not get the seat.
	r.Eventually("the level full", func() error {
		body, writer := io.Pipe()
		context.AfterFunc(ctx, func() { _ = writer.Close() })
		asking.Go(func() { ask().Body(body).Do(ctx) })
		if err := ask().Body([]byte("{}")).Do(ctx).Error(); !apierrors.IsTooManyRequests(err) {
			return errors.Join(errors.New("another request was let in"), err)
		}
		return nil
	})
	return release
}
