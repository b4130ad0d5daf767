// Package metering counts the waits and the pod time of every Revision that
// Headroom scales or shadows. It samples once a second those that have a pod or
// a request, so a sleeping fleet costs it nothing.
//
// A standby counts too, so that a takeover loses nothing that it could see. The
// leader stores its counts now and then, and every other process takes those in.
package metering

import (
	"context"
	"sync"
	"time"

	appslisters "k8s.io/client-go/listers/apps/v1"
	netlisters "knative.dev/networking/pkg/client/listers/networking/v1alpha1"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	palisters "knative.dev/serving/pkg/client/listers/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
)

// Sources is what a Recorder reads.
type Sources struct {
	PodAutoscalers     palisters.PodAutoscalerLister
	ServerlessServices netlisters.ServerlessServiceLister
	Deployments        appslisters.DeploymentLister
	Pods               workload.Pods
	Leads              func(namespace string) bool
	Mode               func(*v1alpha1.PodAutoscaler) explain.Mode
	// Sample asks the engine of a mode.
	Sample func(explain.Mode, engine.Key) (engine.Sample, bool)
}

// Recorder is safe for concurrent use.
type Recorder struct {
	sources Sources
	origin  time.Time

	// wakeMu is taken under an engine's locks, so nothing is called under it.
	wakeMu sync.Mutex
	// awake is the Revisions to sample next, and whether their objects have changed.
	awake map[engine.Key]bool
	// woken has a token once awake is not empty.
	woken chan struct{}

	mu        sync.Mutex
	revisions map[engine.Key]*revision
	services  services
}

// New returns a Recorder whose data begins now.
func New(sources Sources) *Recorder {
	r := &Recorder{
		sources: sources, origin: time.Now(), awake: map[engine.Key]bool{}, woken: make(chan struct{}, 1), revisions: map[engine.Key]*revision{},
	}
	r.services = newServices(maxPeriods, r.now())
	return r
}

// now is the time since the Unix epoch, on a clock that is never set.
func (r *Recorder) now() time.Duration {
	return time.Duration(r.origin.UnixNano()) + time.Since(r.origin)
}

// Wake says that a Revision may have requests. It does not block.
func (r *Recorder) Wake(key engine.Key) { r.wake(key, false) }

// Changed says that a Revision's pods or PodAutoscaler have changed.
func (r *Recorder) Changed(key engine.Key) { r.wake(key, true) }

func (r *Recorder) wake(key engine.Key, changed bool) {
	r.wakeMu.Lock()
	defer r.wakeMu.Unlock()
	r.awake[key] = r.awake[key] || changed
	select {
	case r.woken <- struct{}{}:
	default:
	}
}

// Run samples until ctx ends.
func (r *Recorder) Run(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for last := r.now(); ; {
		if len(r.woken) == 0 {
			ticker.Stop()
			select {
			case <-ctx.Done():
				return
			case <-r.woken:
			}
			ticker.Reset(time.Second)
			last = r.now()
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		now := r.now()
		r.sampleAwake(last, now)
		last = now
	}
}

// takeAwake leaves no Revision awake.
func (r *Recorder) takeAwake() map[engine.Key]bool {
	r.wakeMu.Lock()
	defer r.wakeMu.Unlock()
	select {
	case <-r.woken:
	default:
	}
	awake := r.awake
	r.awake = make(map[engine.Key]bool, len(awake))
	return awake
}

func (r *Recorder) sampleAwake(from, to time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for key, changed := range r.takeAwake() {
		if r.sample(key, changed, from, to) {
			r.Wake(key)
		}
	}
	r.services.compact(to)
}
