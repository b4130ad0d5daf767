// Package reports subscribes to every relay, passes on the activators'
// reports, and says when some activator is not being heard.
package reports

import (
	"context"
	"net/netip"
	"slices"
	"sync"
	"time"

	"go.uber.org/zap"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	coreinformers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	kubeclient "knative.dev/pkg/client/injection/kube/client"
	"knative.dev/pkg/logging"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/watch"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/source"
)

// handover is how long an activator may take to move from one relay to another
// before it counts as unheard. It is well under the time between two reports.
const handover = 250 * time.Millisecond

// Sink receives what a Stream hears. Neither function may block. Each is called
// from one goroutine at a time, but the two may run at once.
type Sink struct {
	// Report gets each sound report, for Revisions of every class. It must not
	// call Stream.Counts.
	Report func(namespace, revision string, r observe.Report)
	// Hearing is called once the pods are known, and then on every change.
	Hearing func(Hearing)
}

// Hearing says whether silence means idleness.
type Hearing struct {
	// Ready activators exist. Unheard ones may hold requests, and no live relay link vouches for them.
	Ready, Unheard int
	// Unwell of the unheard ones hang or are down.
	Unwell int
}

// Counts are a Stream's totals since it started.
type Counts = source.FrameCounts

// Stream is a controller's subscription to the relays.
type Stream struct {
	sink        Sink
	logger      *zap.SugaredLogger
	decoder     *source.FrameDecoder
	pods        corelisters.PodLister
	feedAddress func(*corev1.Pod) string
	ask         func(context.Context, *corev1.Pod) source.ActivatorHealth
	changed     chan struct{}

	mu    sync.Mutex
	links map[string]*link // by feed address
	// hearing is what the Sink was last told, and suspects the names behind it.
	hearing  Hearing
	suspects []string
}

// link is the state of one relay's feed, guarded by Stream.mu.
type link struct {
	feed        *source.Feed
	stop        context.CancelFunc
	up          bool
	connections []netip.Addr
}

// Start returns at once, and follows the relays until ctx ends.
func Start(ctx context.Context, sink Sink) *Stream {
	return start(ctx, kubeclient.Get(ctx), sink, wiring.FeedAddress, askActivator)
}

func start(ctx context.Context, kube kubernetes.Interface, sink Sink, feedAddress func(*corev1.Pod) string,
	ask func(context.Context, *corev1.Pod) source.ActivatorHealth,
) *Stream {
	informer := coreinformers.NewFilteredPodInformer(kube, wiring.ServingNamespace(), 0, cache.Indexers{},
		func(options *metav1.ListOptions) { options.LabelSelector = wiring.PodSelector })
	s := &Stream{
		sink:        sink,
		logger:      logging.FromContext(ctx).Named("reports"),
		decoder:     source.NewFrameDecoder(sink.Report),
		pods:        corelisters.NewPodLister(informer.GetIndexer()),
		feedAddress: feedAddress,
		ask:         ask,
		changed:     make(chan struct{}, 1),
		links:       map[string]*link{},
	}
	watch.On(ctx, informer, nil, func(*corev1.Pod) { s.poke() })
	go informer.RunWithContext(ctx)
	go func() {
		if cache.WaitForCacheSync(ctx.Done(), informer.HasSynced) {
			s.run(ctx)
		}
	}()
	return s
}

// Counts returns how many frames and reports were passed on and dropped.
func (s *Stream) Counts() Counts { return s.decoder.Counts() }

// Hearing returns what the Sink was last told.
func (s *Stream) Hearing() Hearing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.hearing
}

// Unheard names the activators behind the last Hearing's Unheard. Where a mesh
// hides their addresses, it names all that cannot be told apart.
func (s *Stream) Unheard() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.suspects)
}

// Relays returns how many relays have a live link to this controller.
func (s *Stream) Relays() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	up := 0
	for _, l := range s.links {
		if l.up {
			up++
		}
	}
	return up
}

// Status returns a relay's last heartbeat, unless the next is overdue.
func (s *Stream) Status(relay *corev1.Pod) (source.RelayStatus, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.links[s.feedAddress(relay)]; l != nil {
		return l.feed.Status(time.Now())
	}
	return source.RelayStatus{}, false
}

func (s *Stream) poke() {
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

func (s *Stream) run(ctx context.Context) {
	var told *Hearing
	// grace runs from when an activator goes missing while all were heard.
	var grace <-chan time.Time
	var health answers
	var asked <-chan answers
	for overdue := false; ; {
		audit, silent := s.survey(ctx)
		if audit.Unheard > 0 && !overdue && (told == nil || told.Unheard == 0) {
			if grace == nil {
				grace = time.After(handover)
			}
		} else {
			grace, told = nil, s.tell(audit, health.unwell(silent), told)
			if asked == nil && len(silent) > 0 {
				asked = s.askAll(ctx, silent)
			} else if len(silent) == 0 {
				health, asked = nil, nil
			}
		}
		select {
		case <-ctx.Done():
			return
		case <-s.changed:
			overdue = false
		case <-grace:
			overdue = true
		case health = <-asked:
			asked = nil
		}
	}
}

func (s *Stream) tell(audit wiring.Audit, unwell int, told *Hearing) *Hearing {
	hearing := Hearing{Ready: audit.Ready, Unheard: audit.Unheard, Unwell: min(unwell, audit.Unheard)}
	s.mu.Lock()
	s.hearing, s.suspects = hearing, audit.Suspects
	s.mu.Unlock()
	if told == nil || *told != hearing {
		s.logger.Infow("Activators", "ready", audit.Ready, "unheard", audit.Suspects, "unwell", hearing.Unwell)
		s.sink.Hearing(hearing)
	}
	return &hearing
}

// survey keeps one link to each relay pod, and audits what the links say. It
// does not wait for a relay to be ready, so as to be there before any activator.
// It also returns the pods of the audit's suspects.
func (s *Stream) survey(ctx context.Context) (wiring.Audit, []*corev1.Pod) {
	all, _ := s.pods.List(labels.Everything()) // A cache cannot fail.
	pods := wiring.Sort(all)

	s.mu.Lock()
	defer s.mu.Unlock()
	links := make(map[string]*link, len(pods.Relays))
	for _, pod := range pods.Relays {
		address := s.feedAddress(pod)
		if s.links[address] == nil {
			s.links[address] = s.follow(ctx, address)
		}
		links[address] = s.links[address]
	}
	var connections []netip.Addr
	for address, l := range s.links {
		if links[address] == nil {
			l.stop()
			continue
		}
		connections = append(connections, l.connections...)
	}
	s.links = links
	audit := pods.Audit(connections)
	return audit, slices.DeleteFunc(pods.Activators, func(pod *corev1.Pod) bool { return !slices.Contains(audit.Suspects, pod.Name) })
}

func (s *Stream) follow(ctx context.Context, address string) *link {
	ctx, stop := context.WithCancel(ctx)
	l := &link{stop: stop}
	set := func(up bool, connections []netip.Addr) {
		s.mu.Lock()
		l.up, l.connections = up, connections
		s.mu.Unlock()
		s.poke()
	}
	l.feed = &source.Feed{
		Address:   address,
		Decoder:   s.decoder,
		Connected: func(connections []netip.Addr) { set(true, connections) },
		Lost: func(err error) {
			s.logger.Infow("No link to a relay; retrying", "relay", address, zap.Error(err))
			set(false, nil)
		},
	}
	go l.feed.Run(ctx)
	return l
}
