//go:build e2e

package e2e

import (
	"fmt"
	"net"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// That the policies admit the activators, the relays and the controllers shows in every other test.
func TestNetworkPoliciesKeepTenantsFromTheReports(t *testing.T) {
	r := rig.New(t)
	r.RequireLocal() // Another cluster may not enforce them.
	// The label is an activator's, but the namespace is not.
	tenant := r.Service("tenant").Set("min-scale", "1").With(func(s *servingv1.Service) {
		s.Spec.Template.Labels = map[string]string{"app": "activator"}
	}).Create()
	waitConnects := func(want bool, namespace, app, port string) {
		t.Helper()
		r.Eventually(fmt.Sprintf("connecting to %s:%s to be %t", app, port, want), func() error {
			pods := r.ReadyPodsOf(namespace, app)
			if len(pods) == 0 {
				return fmt.Errorf("no %s is ready", app)
			}
			pod, err := r.Kube.CoreV1().Pods(namespace).Get(r.Ctx, pods[0], metav1.GetOptions{})
			if err != nil {
				return err
			}
			// No policy stops the node, so this shows that the port is open.
			address := net.JoinHostPort(pod.Status.PodIP, port)
			conn, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			conn.Close()
			_, err = tenant.Go("dial=" + address)()
			if err != nil && !strings.Contains(err.Error(), "dial tcp "+address) {
				return err
			}
			return rig.Equal(err == nil, want)
		})
	}

	waitConnects(true, rig.ServingNamespace, "headroom-relay", "9091")
	waitConnects(true, rig.ServingNamespace, "autoscaler", "8008")
	waitConnects(false, rig.ServingNamespace, "headroom-relay", "8080")
	waitConnects(false, rig.ServingNamespace, "headroom-relay", "8081")
	waitConnects(false, rig.ServingNamespace, "autoscaler", "8080")
	waitConnects(false, rig.SystemNamespace, rig.Controller, "9090")
	r.Run("kubectl", "label", "namespace", r.Namespace, "scaling.headroom.dev/monitoring=true")
	waitConnects(true, rig.SystemNamespace, rig.Controller, "9090")
}
