//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// refusal is an admission policy that denies the controller's changes to the Deployments of one namespace.
const refusal = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [apps], apiVersions: [v1], operations: [UPDATE], resources: [deployments]}]
  validations:
    - expression: "!request.userInfo.username.endsWith(':headroom-controller')"
      message: a change freeze is in force
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`

// waitFails waits until a command fails, and has printed each of some texts.
func waitFails(r *rig.Rig, command string, texts ...string) {
	r.T.Helper()
	r.Eventually(command+" to fail", func() error {
		output, exit := r.CLI(append(strings.Fields(command), "-n", r.Namespace)...).CombinedOutput()
		for _, text := range texts {
			if exit == nil || !strings.Contains(string(output), text) {
				return fmt.Errorf("want %q; exit %v, with %s", text, exit, output) //nolint:errorlint // It may be nil.
			}
		}
		return nil
	})
}

func TestARefusedWriteIsNamed(t *testing.T) {
	r := rig.New(t)
	svc := r.Service("shop").Concurrency(1).Set("min-scale", "1", "target-utilization-percentage", "100").Create()
	v := svc.Revision
	lift := sync.OnceFunc(func() {
		r.Run("kubectl", "delete", "validatingadmissionpolicybinding,validatingadmissionpolicy", r.Namespace, "--ignore-not-found")
	})
	t.Cleanup(lift)
	if output, err := r.Apply(fmt.Sprintf(refusal, r.Namespace)); err != nil {
		t.Fatal(output)
	}
	r.Eventually("the policy in force", func() error {
		output, _ := r.Command(r.Ctx, "kubectl", "-n", r.Namespace, "annotate", "deployment", v.DeploymentName(), "a=b", "--dry-run=server",
			"--as", "system:serviceaccount:"+rig.SystemNamespace+":"+rig.Controller).CombinedOutput()
		return rig.Equal(strings.Contains(string(output), "change freeze"), true)
	})

	load := svc.Hold(2)
	v.WaitEvent("WriteRefused")
	waitSays(r, "explain shop",
		`^shop-00001 .*: 1 pod, as its Deployment cannot be changed; it would have 2, decided by demand$`,
		`Warning: The Deployment stays at 1 pod, and should have 2: .*a change freeze is in force`)
	waitSays(r, "list", `^shop-00001 +live +\S+ +2 +2 +1 +1 .*WriteRefused$`)
	waitFails(r, "doctor", "writes fail for "+r.Namespace+"/shop-00001", "a change freeze is in force")
	r.Must(rig.Equal(v.WaitCondition("WritesAccepted", corev1.ConditionFalse).Reason, "WriteRefused"))
	r.Must(rig.Equal(v.PodAutoscaler().Status.GetDesiredScale(), 1))

	lift()
	load.WaitServed(2)
	v.WaitCondition("WritesAccepted", corev1.ConditionTrue)
}

func TestScalingGoesOnWithoutTheResourceDefinitions(t *testing.T) {
	r := rig.NewSerial(t)
	svc := r.Service("shop").Set("initial-scale", "0").Create()
	v := svc.Revision
	definitions := []string{"-f", "config/300-scaleoverride.yaml", "-f", "config/300-scalebudget.yaml", "-f", "config/300-scaleinquiry.yaml"}
	restore := sync.OnceFunc(func() {
		r.Run("kubectl", append([]string{"apply"}, definitions...)...)
		r.Run("kubectl", append([]string{"wait", "--for=condition=Established"}, definitions...)...)
	})
	t.Cleanup(restore)

	r.Run("kubectl", append([]string{"delete"}, definitions...)...)
	r.Must(rig.Equal(v.WaitCondition("ClusterSupported", corev1.ConditionFalse).Reason, "ResourceMissing"))
	v.WaitEvent("ResourceMissing")

	old := r.ReadyPodsOf(rig.SystemNamespace, rig.Controller)
	r.Must(r.Kube.CoreV1().Pods(rig.SystemNamespace).DeleteCollection(r.Ctx, metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "app=" + rig.Controller}))
	r.Run("kubectl", append([]string{"-n", rig.SystemNamespace, "wait", "--for=delete", "--timeout=2m", "pod"}, old...)...)
	r.WaitLeader()
	svc.Get("")
	waitFails(r, "explain shop", "shop-00001: ", "does not define scaleoverrides, scalebudgets, scaleinquiries", "no ScaleInquiry resource")
	waitFails(r, "doctor", "The cluster does not define scaleoverrides")

	restore()
	v.WaitCondition("ClusterSupported", corev1.ConditionTrue)
	applyOverride(r, "floor", "target: {service: shop}, minScale: 2")
	v.WaitReplicas(2)
	waitSays(r, "explain shop", `2 pods, decided by override floor$`)
}
