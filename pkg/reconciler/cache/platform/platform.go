// Package platform follows what the cluster lacks of what Headroom needs: a
// recent Serving, in-place resize, and Headroom's own resource definitions.
// None of these lacks stops a controller.
package platform

import (
	"context"
	"sync"
	"time"

	"go.uber.org/zap"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"knative.dev/pkg/logging"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/version"
)

// checkEvery is how soon an upgrade of Serving or Kubernetes is noticed.
const checkEvery = 30 * time.Second

// Lacks is what a cluster lacks. The zero value is nothing.
type Lacks struct {
	// OldServing is Serving's version, if it is too old.
	OldServing string
	// Resize is set where pods cannot be resized in place.
	Resize bool
	// Overrides, Budgets and Inquiries are set while that resource is not defined.
	Overrides, Budgets, Inquiries bool
}

// Monitor is safe for concurrent use. The zero value knows of no lack.
type Monitor struct {
	mu        sync.Mutex
	lacks     Lacks
	listeners []func()
}

// Lacks returns what is lacking now.
func (m *Monitor) Lacks() Lacks {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.lacks
}

// OnChange calls changed after each change from now on.
func (m *Monitor) OnChange(changed func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.listeners = append(m.listeners, changed)
}

// Update changes what is lacking.
func (m *Monitor) Update(change func(*Lacks)) {
	m.mu.Lock()
	before := m.lacks
	change(&m.lacks)
	same, listeners := m.lacks == before, m.listeners
	m.mu.Unlock()
	if same {
		return
	}
	for _, changed := range listeners {
		changed()
	}
}

// Follow keeps the versions up to date until ctx ends. It returns once they are
// known, so that nothing is done to a Serving that is too old.
func (m *Monitor) Follow(ctx context.Context, kube kubernetes.Interface) {
	logger := logging.FromContext(ctx)
	m.OnChange(func() { logger.Warnf("What the cluster lacks has changed: %+v", m.Lacks()) })
	check := func(ctx context.Context) (known bool, _ error) {
		err := m.checkVersions(ctx, kube)
		if err != nil {
			logger.Warnw("Could not read the versions of Serving and Kubernetes", zap.Error(err))
		}
		return err == nil, nil
	}
	_ = wait.PollUntilContextCancel(ctx, time.Second, true, check) // It fails only when ctx ends.
	go wait.UntilWithContext(ctx, func(ctx context.Context) { _, _ = check(ctx) }, checkEvery)
}

func (m *Monitor) checkVersions(ctx context.Context, kube kubernetes.Interface) error {
	ctx, cancel := context.WithTimeout(ctx, checkEvery)
	defer cancel()
	var oldServing string
	// Not the label of a ConfigMap, which people copy into their own manifests and never update.
	deployment, err := kube.AppsV1().Deployments(wiring.ServingNamespace()).Get(ctx, wiring.Autoscaler, metav1.GetOptions{})
	switch {
	case err == nil && version.ServingTooOld(deployment.Labels[version.Label]):
		oldServing = deployment.Labels[version.Label]
	case err != nil && !apierrors.IsNotFound(err):
		return err
	}
	core, err := kube.Discovery().ServerResourcesForGroupVersion("v1")
	if err != nil {
		return err
	}
	m.Update(func(l *Lacks) { l.OldServing, l.Resize = oldServing, !boost.CanResize(core) })
	return nil
}
