package relay

import (
	"context"
	"fmt"
	"net/netip"
	"time"

	"golang.org/x/time/rate"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"knative.dev/pkg/controller"

	"github.com/headroom-autoscaler/headroom/pkg/internal/attach"
	"github.com/headroom-autoscaler/headroom/pkg/internal/podstate"
)

const (
	// settle is the time for the nodes' proxies to learn of a new selector. Until
	// they have, an activator may still open a socket to the stock autoscaler.
	settle = 3 * time.Second

	// switchEvery is the pace of attachments once a burst of them is spent.
	switchEvery = time.Minute
	switchBurst = 5
)

func newSwitchLimiter() *rate.Limiter {
	return rate.NewLimiter(rate.Every(switchEvery), switchBurst)
}

// advance takes the next step of an attachment. Each step is one write to a
// watched Service, which prompts the pass that takes the step after it.
func (r *reconciler) advance(ctx context.Context, p path, a attachment) error {
	switch attached := attach.Attached(p.service); {
	case !attached && !a.Since.IsZero():
		a.Since, a.Moved = time.Time{}, false
		return r.save(ctx, a)
	case !attached:
		return r.attach(ctx, p, a)
	case a.Since.IsZero():
		a.Since, a.Moved, a.Stranded = r.now().UTC(), false, time.Time{}
		return r.save(ctx, a)
	case !a.Moved:
		return r.moveSockets(ctx, p, a)
	default:
		return r.rescueStranded(ctx, p, a)
	}
}

func (r *reconciler) attach(ctx context.Context, p path, a attachment) error {
	if !r.manageSelector || len(p.readyRelays()) == 0 {
		return nil
	}
	if app := p.service.Spec.Selector[attach.AppLabel]; app != attach.Autoscaler {
		r.announce(ctx, p, corev1.EventTypeWarning, "SelectorUnknown", fmt.Sprintf(
			"The selector has %s=%q, not %q, so Headroom leaves it alone and hears no activator.", attach.AppLabel, app, attach.Autoscaler))
		return nil
	}
	if wait := a.Stranded.Add(strandedFor).Sub(r.now()); wait > 0 {
		return controller.NewRequeueAfter(wait)
	}
	if r.switches.TokensAt(r.now()) < 1 {
		r.announce(ctx, p, corev1.EventTypeWarning, "SelectorContested", "The selector keeps changing back, so Headroom now sets it once a minute. "+
			"If an operator or a GitOps tool owns this Service, set "+attach.ManageSelectorEnv+"=false and change the selector there.")
		return controller.NewRequeueAfter(switchEvery / 4)
	}
	if err := attach.Point(ctx, r.kube, p.service, attach.Relay); err != nil {
		return err
	}
	r.switches.AllowN(r.now(), 1)
	r.announce(ctx, p, corev1.EventTypeNormal, "RelayAttached", "The Service now leads to Headroom's relay, which passes every report on.")
	return nil
}

func (r *reconciler) restore(ctx context.Context, p path, why string) error {
	if err := attach.Point(ctx, r.kube, p.service, attach.Autoscaler); err != nil {
		return err
	}
	r.announce(ctx, p, corev1.EventTypeWarning, "RelayDetached", why+", so the Service leads to the stock autoscaler again.")
	return nil
}

// moveSockets restarts the stock autoscaler if an activator is still connected
// to it: a new selector moves no open socket.
func (r *reconciler) moveSockets(ctx context.Context, p path, a attachment) error {
	// A record from the future was written by a node with another clock.
	if age := r.now().Sub(a.Since); age >= 0 && age < settle {
		return controller.NewRequeueAfter(settle - age)
	}
	if len(p.readyRelays()) == 0 {
		return nil // The selector is the user's, and a restart would leave the activators with nobody.
	}
	connections, err := r.connections(ctx, p)
	if err != nil {
		return err
	}
	// One that is not ready yet may already hold a socket to the stock autoscaler.
	if p.pods.Unconnected(connections) > 0 {
		if err := r.restartStock(ctx, a); err != nil {
			return err
		}
		r.announce(ctx, p, corev1.EventTypeNormal, "AutoscalerRestarted", "Restarted the stock autoscaler once, to move the activators' sockets to the relay.")
	}
	a.Moved = true
	return r.save(ctx, a)
}

func (r *reconciler) restartStock(ctx context.Context, a attachment) error {
	patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{%q:%q}}}}}`, attach.RestartKey, a.Since.Format(time.RFC3339Nano))
	if _, err := r.kube.AppsV1().Deployments(r.servingNamespace).Patch(ctx, attach.Autoscaler, types.MergePatchType, patch,
		metav1.PatchOptions{FieldManager: attach.FieldManager}); err != nil {
		return fmt.Errorf("restarting the stock autoscaler: %w", err)
	}
	return nil
}

// connections gathers the activator connections of all relays. Only a ready one has to answer.
func (r *reconciler) connections(ctx context.Context, p path) ([]netip.Addr, error) {
	var all []netip.Addr
	for _, pod := range p.pods.Relays {
		held, err := r.askRelay(ctx, pod)
		if err != nil && podstate.Ready(pod) {
			return nil, fmt.Errorf("asking %s for its activators: %w", pod.Name, err)
		}
		all = append(all, held...)
	}
	return all, nil
}
