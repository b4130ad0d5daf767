package removal

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

func (r *Remover) attached(ctx context.Context) (bool, error) {
	service, err := r.Kube.CoreV1().Services(r.ServingNamespace).Get(ctx, wiring.Autoscaler, metav1.GetOptions{})
	if err != nil {
		return false, fmt.Errorf("looking for Knative Serving in namespace %s: %w", r.ServingNamespace, err)
	}
	return wiring.Attached(service), nil
}

// checkSelectorIsOurs refuses to go on where something else would point the
// activators at the relay again after it has gone. That would take them all down.
func (r *Remover) checkSelectorIsOurs(ctx context.Context) error {
	if attached, err := r.attached(ctx); err != nil || !attached {
		return err
	}
	value, err := r.controllerEnv(ctx, wiring.ManageSelectorEnv)
	if manage, unread := wiring.Enabled(wiring.ManageSelectorEnv, value); unread == nil && !manage {
		return fmt.Errorf("%s is false, so something else owns the selector of Service %s/%s. Set it back to %s=%s there, and run this again",
			wiring.ManageSelectorEnv, r.ServingNamespace, wiring.Autoscaler, wiring.AppLabel, wiring.Autoscaler)
	}
	return err
}

func (r *Remover) findRelay(ctx context.Context) ([]string, error) {
	attached, err := r.attached(ctx)
	if err != nil {
		return nil, err
	}
	items, err := r.titles(ctx, relayParts...)
	if attached {
		items = append([]string{fmt.Sprintf("Service %s/%s: selector %s=%s", r.ServingNamespace, wiring.Autoscaler, wiring.AppLabel, wiring.Autoscaler)}, items...)
	}
	return items, err
}

func (r *Remover) removeRelay(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	if err := detach(ctx, r.Kube, r.ServingNamespace); err != nil {
		return err
	}
	return r.deleteAll(ctx, relayParts...) // Our manifests add some that the controller does not know.
}
