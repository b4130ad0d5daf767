package autoscaler

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	kuberecord "k8s.io/client-go/tools/record"
	"knative.dev/pkg/controller"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/source"
	"github.com/headroom-autoscaler/headroom/test/helpers/apitest"
)

const (
	namespaceWith = `{apiVersion: v1, kind: Namespace, metadata: {name: team, annotations: {autoscaling.knative.dev/%s: %q}}}`
	clusterWith   = `{apiVersion: v1, kind: ConfigMap, metadata: {namespace: headroom-system, name: config-defaults}, data: {%s: %q}}`
)

// lead starts a leader, in a cluster with one Revision that has a pod.
func lead(server *apitest.Server, recorder *kuberecord.FakeRecorder, construct func(context.Context, *shared.Objects, *cluster) *controller.Impl) (objects *shared.Objects) {
	server.Start("a", func(ctx context.Context, o *shared.Objects) *controller.Impl {
		ctx, objects = controller.WithEventRecorder(ctx, recorder), o
		hands := newCluster(ctx, objects)
		hands.leads = func(string) bool { return true }
		hands.whileLeading = func(_ string, do func() error) error { return do() }
		hands.read = func(context.Context, source.Pods) source.Round { return source.Round{} }
		return construct(ctx, objects, hands)
	}).Promote()
	return objects
}

func withPod(t *testing.T, annotations ...string) *apitest.Server {
	server := apitest.New(t)
	for _, object := range []string{revision("active"), podAutoscaler(awake, annotations...), deployment(1), readyPod, readySKS} {
		server.Put("%s", object)
	}
	return server
}

func settle() {
	time.Sleep(2 * time.Second)
	synctest.Wait()
}

func TestAnEditOfADefaultTakesEffectAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server, recorder := withPod(t), kuberecord.NewFakeRecorder(1000)
		lead(server, recorder, newController).Fleet.Live.SetUnheard(false)
		for _, edit := range []struct {
			object, value string
			replicas      int32
			warning       string
		}{
			{clusterWith, "2", 2, ""},
			{namespaceWith, "3", 3, ""},
			{namespaceWith, "four", 3, `The namespace's default autoscaling.knative.dev/min-scale: "four" is not valid`},
			{namespaceWith, "4", 4, ""},
		} {
			server.Put(edit.object, "min-scale", edit.value)
			settle()
			if got := read(server, recorder); got.Replicas != edit.replicas || (len(got.Warnings) > 0) != (edit.warning != "") ||
				!strings.Contains(strings.Join(got.Warnings, ""), edit.warning) {
				t.Errorf("with %s: %+v", edit.value, got)
			}
		}
	})
}

func TestAnObserverShadowsByDefaultAndWritesNothing(t *testing.T) {
	for class, shadowed := range map[string]bool{"kpa.autoscaling.knative.dev": true, "headroom": false} {
		synctest.Test(t, func(t *testing.T) {
			server := withPod(t, "class="+class, "min-scale=3")
			f := lead(server, kuberecord.NewFakeRecorder(0), newObserver).Fleet
			server.Put(clusterWith, "headroom-shadow", "true")
			settle()
			if s, known := f.Shadow.Sample(shop); known != shadowed || known && s.Replicas != 3 {
				t.Errorf("class %s: shadowed %v, with %d pods", class, known, s.Replicas)
			}
			server.Put(namespaceWith, "headroom-shadow", "false")
			settle()
			if _, known := f.Shadow.Sample(shop); known {
				t.Error("its namespace cannot opt out")
			}
			if writes := server.Writes(); len(writes) > 0 {
				t.Errorf("class %s: it wrote %v", class, writes)
			}
		})
	}
}
