package reports

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/fake"
	"knative.dev/pkg/logging"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/source"
)

func TestAnUnheardActivatorIsAskedWhetherItIsWell(t *testing.T) {
	activator := readyPod(wiring.Activator, "only", "127.0.0.1")
	kube := fake.NewSimpleClientset(activator)
	var health atomic.Value
	health.Store(source.HasSocket)
	stream := start(logging.WithLogger(t.Context(), zap.NewNop().Sugar()), kube, Sink{Hearing: func(Hearing) {}}, wiring.FeedAddress,
		func(context.Context, *corev1.Pod) source.ActivatorHealth {
			return health.Load().(source.ActivatorHealth)
		})
	for _, step := range []struct {
		name   string
		ready  corev1.ConditionStatus
		health source.ActivatorHealth
		want   Hearing
	}{
		{"it reports to the stock autoscaler", "True", source.HasSocket, Hearing{Ready: 1, Unheard: 1}},
		{"it hangs", "True", source.NotServing, Hearing{Ready: 1, Unheard: 1, Unwell: 1}},
		{"the kubelet has noticed", "False", source.NotServing, Hearing{Unheard: 1, Unwell: 1}},
		{"it runs, and finds no relay", "False", source.HasNoSocket, Hearing{Unheard: 1}},
		{"it is unready, and cannot be asked", "False", source.HealthUnknown, Hearing{Unheard: 1, Unwell: 1}},
		{"it is ready, and cannot be asked", "True", source.HealthUnknown, Hearing{Ready: 1, Unheard: 1}},
	} {
		health.Store(step.health)
		activator.Status.Conditions[0].Status = step.ready
		must(kube.CoreV1().Pods(activator.Namespace).Update(t.Context(), activator, metav1.UpdateOptions{}))
		eventually(t, fmt.Sprintf("%+v once %s", step.want, step.name), func() bool { return stream.Hearing() == step.want })
	}
}
