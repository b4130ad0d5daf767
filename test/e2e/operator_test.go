//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// The Knative Operator applies Serving's manifests again whenever its resource or one of Serving's Deployments changes.
// Those manifests have the stock selector, and nobody has told the Operator of Headroom.
func TestAttachesUnderTheKnativeOperator(t *testing.T) {
	p := &reportPath{Rig: rig.NewSerial(t), activators: 1}
	if p.Run("kubectl", "get", "crd", "knativeservings.operator.knative.dev", "--ignore-not-found") == "" {
		t.Skip("needs a cluster with the Knative Operator: run make e2e-operator")
	}
	p.awaitAttached()
	if restarts := p.kpaRollouts() - 1; restarts > 1 {
		t.Errorf("attaching restarted the stock autoscaler %d times", restarts)
	}
	rollouts, selectors := p.kpaRollouts(), p.watchSelector()
	p.sleeperKPA, p.sleeper = p.newSleepers()

	p.reconfigureThroughOperator()
	// The new activator dials whatever the Service leads to just after the Operator has seen its Deployment change.
	p.kubectl("delete", "pod", "--selector=app=activator", "--grace-period=1")
	p.reconfigureThroughOperator()
	p.awaitAttached()
	p.sleeper.Revision.WaitCondition("LoadKnown", corev1.ConditionTrue)
	p.awaitActivatorInPath(p.sleeper, p.sleeperKPA)
	p.wakeBoth()
	waitDiagnosis(p.Rig, map[string]string{})

	version := p.kubectl("get", "service", "autoscaler", "--output=jsonpath={.metadata.resourceVersion}")
	p.Consistently(5*time.Second, "nobody to write the Service", func() error {
		return rig.Equal(p.kubectl("get", "service", "autoscaler", "--output=jsonpath={.metadata.resourceVersion}"), version)
	})
	p.Must(rig.Equal(fmt.Sprint(selectors()), "[headroom-relay]"))
	p.Must(rig.Equal(p.kpaRollouts(), rollouts))
}

// reconfigureThroughOperator changes a setting, and waits until the Operator has applied all its manifests and is content.
func (p *reportPath) reconfigureThroughOperator() {
	const serving = "knativeserving/knative-serving"
	stamp := time.Now().UTC().Format(time.RFC3339Nano)
	generation := p.kubectl("patch", serving, "--type=merge", "--output=jsonpath={.metadata.generation}",
		"--patch", fmt.Sprintf(`{"spec":{"config":{"config-observability":{"e2e-stamp":%q}}}}`, stamp))
	p.kubectl("wait", "--timeout=2m", "--for=jsonpath={.data.e2e-stamp}="+stamp, "configmap/config-observability")
	p.kubectl("wait", "--timeout=2m", "--for=jsonpath={.status.observedGeneration}="+generation, serving)
	p.kubectl("wait", "--timeout=2m", "--for=condition=Ready", serving)
}

func (p *reportPath) awaitActivatorInPath(sleepers ...*rig.Service) {
	for _, svc := range sleepers {
		p.Eventually("the present activator in the path of "+svc.Name, func() error {
			return rig.Equal(p.Run("kubectl", "--namespace", p.Namespace, "get", "endpoints", svc.Revision.Name, "--output=jsonpath={..addresses[*].targetRef.name}"),
				p.ReadyPodsOf(rig.ServingNamespace, "activator")[0])
		})
	}
}

// watchSelector returns a function that lists each value that the selector has had since, however briefly.
func (p *reportPath) watchSelector() (stop func() []string) {
	// With no resource version, the API server may refuse a watch of a kind that seldom changes.
	options := metav1.ListOptions{FieldSelector: "metadata.name=autoscaler", ResourceVersion: "0"}
	changes, err := p.Kube.CoreV1().Services(rig.ServingNamespace).Watch(p.Ctx, options)
	p.Must(err)
	result := make(chan []string, 1)
	go func() {
		var apps []string
		for event := range changes.ResultChan() {
			if service, ok := event.Object.(*corev1.Service); ok {
				apps = append(apps, service.Spec.Selector["app"])
			}
		}
		result <- slices.Compact(apps)
	}()
	return func() []string {
		changes.Stop()
		return <-result
	}
}
