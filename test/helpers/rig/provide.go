package rig

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// SetQuota makes the ResourceQuota "team" limit one resource, and waits until it is in force.
func (r *Rig) SetQuota(name corev1.ResourceName, amount string) {
	r.T.Helper()
	if output, err := r.Apply(fmt.Sprintf("{apiVersion: v1, kind: ResourceQuota, metadata: {name: team}, spec: {hard: {%s: %q}}}", name, amount)); err != nil {
		r.T.Fatalf("kubectl apply: %v\n%s", err, output)
	}
	r.Eventually("the quota in force", func() error {
		quota, err := r.Kube.CoreV1().ResourceQuotas(r.Namespace).Get(r.Ctx, "team", metav1.GetOptions{})
		if err != nil {
			return err
		}
		if _, counted := quota.Status.Used[name]; !counted || !quota.Status.Hard[name].Equal(quota.Spec.Hard[name]) {
			return fmt.Errorf("its status is %v", &quota.Status)
		}
		return nil
	})
}

// Grant gives a user a ClusterRole in the test's namespace.
func (r *Rig) Grant(user, role string) {
	r.T.Helper()
	r.Run("kubectl", "--namespace", r.Namespace, "create", "rolebinding", user, "--clusterrole="+role, "--user="+user)
}

// Advertise makes every node offer an extended resource until the test ends. Each test needs a name of its own.
func (r *Rig) Advertise(name corev1.ResourceName, amount int) {
	r.T.Helper()
	nodes, err := r.Kube.CoreV1().Nodes().List(r.Ctx, metav1.ListOptions{})
	r.Must(err)
	offer := func(value string) {
		patch := fmt.Appendf(nil, `{"status": {"capacity": {%[1]q: %[2]s}, "allocatable": {%[1]q: %[2]s}}}`, name, value)
		for _, node := range nodes.Items {
			_, err := r.Kube.CoreV1().Nodes().Patch(r.Ctx, node.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status")
			r.Must(err)
		}
	}
	offer(fmt.Sprintf(`"%d"`, amount))
	r.T.Cleanup(func() { offer("null") })
}
