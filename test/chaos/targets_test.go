//go:build e2e

package chaos

import (
	"fmt"
	"maps"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

type pod struct{ namespace, name string }

func (p pod) String() string { return p.name }

func all(app string) func(*run, int) []pod {
	namespace := rig.ServingNamespace
	if app == controllers || app == webhooks {
		namespace = rig.SystemNamespace
	}
	return func(r *run, _ int) []pod {
		r.mu.Lock()
		defer r.mu.Unlock()
		var pods []pod
		for _, name := range slices.Sorted(maps.Keys(r.pods[app])) {
			pods = append(pods, pod{namespace, name})
		}
		return pods
	}
}

func one(app string) func(*run, int) []pod {
	return func(r *run, choice int) []pod {
		pods := all(app)(r, choice)
		if len(pods) == 0 {
			return nil
		}
		return []pod{pods[choice%len(pods)]}
	}
}

func leader(r *run, _ int) []pod {
	r.mu.Lock()
	defer r.mu.Unlock()
	return []pod{{rig.SystemNamespace, r.leader}}
}

// named is a target that is not a pod.
func named(name string) func(*run, int) []pod {
	return func(*run, int) []pod { return []pod{{name: name}} }
}

func (r *run) cluster(args ...string) error {
	if output, err := r.Command(r.Ctx, "hack/cluster", args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func signal(name string) func(*run, pod) error {
	return func(r *run, p pod) error { return r.cluster("signal", p.namespace, p.name, name) }
}

// awaitRestart ends the fault of a killed activator. The kubelet backs off before it restarts one again.
func awaitRestart(r *run, p pod) error {
	for signal("CONT")(r, p) != nil && slices.Contains(all(activators)(r, 0), p) {
		if !r.sleep(time.Second) {
			break
		}
	}
	return nil
}

func apiServerVerb(verb string) func(*run, pod) error {
	return func(r *run, _ pod) error { return r.cluster("apiserver", verb) }
}

// remove deletes a pod gracefully.
func remove(r *run, p pod) error {
	return r.persist(func() error { return r.Kube.CoreV1().Pods(p.namespace).Delete(r.Ctx, p.name, metav1.DeleteOptions{}) })
}

// revertSelector does what applying Serving's manifests does.
func revertSelector(r *run, service pod) error {
	return r.persist(func() error {
		patch := []byte(`{"spec":{"selector":{"app":"autoscaler"}}}`)
		_, err := r.Kube.CoreV1().Services(rig.ServingNamespace).Patch(r.Ctx, service.name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

func editTemplate(r *run, service pod) error {
	return r.persist(func() error {
		patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{"example.com/deployed-at":%q}}}}}`, r.now())
		_, err := r.Serving.ServingV1().Services(r.Namespace).Patch(r.Ctx, service.name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// persist repeats a write while the API server is away.
func (r *run) persist(write func() error) error {
	for {
		if err := write(); err == nil || apierrors.IsNotFound(err) || !r.sleep(time.Second) {
			return err
		}
	}
}

func addActivators(r *run) error {
	return r.persist(func() error {
		patch := []byte(`{"spec":{"replicas":3}}`)
		_, err := r.Kube.AppsV1().Deployments(rig.ServingNamespace).Patch(r.Ctx, activators, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}
