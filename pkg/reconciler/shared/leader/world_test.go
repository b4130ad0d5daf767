package leader

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/client-go/kubernetes/fake"
	kubetesting "k8s.io/client-go/testing"
	"k8s.io/klog/v2"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"
)

const (
	namespace = "headroom-system"
	// glance is how often a world looks at who leads.
	glance = 50 * time.Millisecond
	// teams is enough namespaces to fall in each of ten buckets.
	teams = 60
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	utilruntime.ErrorHandlers = nil // One of them sleeps by the real clock.
	if err := os.Setenv(system.NamespaceEnvKey, namespace); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// world is an API server that holds leases, and the processes that stand for them.
type world struct {
	t          *testing.T
	candidates []*candidate

	mu      sync.Mutex
	tracker kubetesting.ObjectTracker
	version int
}

func inWorld(t *testing.T, test func(*world)) {
	synctest.Test(t, func(t *testing.T) { test(&world{t: t, tracker: fake.NewSimpleClientset().Tracker()}) })
}

// serve adds what the tracker lacks: an update must name the current version.
func (w *world) serve(action kubetesting.Action) (bool, runtime.Object, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if write, ok := action.(kubetesting.UpdateAction); ok {
		lease := write.GetObject().(*coordinationv1.Lease)
		if old, err := w.tracker.Get(action.GetResource(), namespace, lease.Name); err == nil && action.GetVerb() == "update" &&
			old.(*coordinationv1.Lease).ResourceVersion != lease.ResourceVersion {
			return true, nil, apierrors.NewConflict(action.GetResource().GroupResource(), lease.Name, errors.New("it has changed"))
		}
		w.version++
		lease.ResourceVersion = strconv.Itoa(w.version)
	}
	return kubetesting.ObjectReaction(w.tracker)(action)
}

// candidate is one process in an election, with one member.
type candidate struct {
	*Election
	member            *reconciler.LeaderAwareFuncs
	promotions, calls atomic.Int32
	// cutOff fails its calls.
	cutOff atomic.Bool
	stop   func()
}

func newCandidate(deadline time.Duration) *candidate {
	c := &candidate{Election: New(deadline), member: &reconciler.LeaderAwareFuncs{}}
	c.member.PromoteFunc = func(reconciler.Bucket, func(reconciler.Bucket, types.NamespacedName)) error {
		c.promotions.Add(1)
		return nil
	}
	c.members = []member{{c.member, func(reconciler.Bucket, types.NamespacedName) {}}}
	return c
}

// client is a candidate's way to the API server.
func (w *world) client(c *candidate) *fake.Clientset {
	client := &fake.Clientset{}
	client.AddReactor("*", "*", func(action kubetesting.Action) (bool, runtime.Object, error) {
		if c.calls.Add(1); c.cutOff.Load() {
			return true, nil, errors.New("cut off")
		}
		return w.serve(action)
	})
	return client
}

// stand enters a process into the election, with the default timing.
func (w *world) stand(buckets int) *candidate {
	config, err := Config(map[string]string{"buckets": strconv.Itoa(buckets)})
	if err != nil {
		w.t.Fatal(err)
	}
	c := newCandidate(config.RenewDeadline)
	ctx, cancel := context.WithCancel(logging.WithLogger(w.t.Context(), zap.NewNop().Sugar()))
	campaign := c.Campaign(w.client(c), config.GetComponentConfig("test"))
	impl := campaign.NewController(ctx, nil)
	go func() { _ = impl.Run(ctx) }()
	c.stop = func() {
		cancel()
		campaign.Wait()
	}
	w.t.Cleanup(c.stop)
	w.candidates = append(w.candidates, c)
	w.pass(glance)
	return c
}

// pass lets time pass, and fails if a namespace has two leaders. It returns the longest that one had none.
func (w *world) pass(d time.Duration) (leaderless time.Duration) {
	w.t.Helper()
	var without [teams]time.Duration
	for end := time.Now().Add(d); time.Now().Before(end); {
		time.Sleep(glance)
		synctest.Wait()
		for i := range without {
			switch w.leaders(fmt.Sprint("team-", i)) {
			case 0:
				without[i] += glance
				leaderless = max(leaderless, without[i])
			case 1:
				without[i] = 0
			default:
				w.t.Fatalf("team-%d has two leaders", i)
			}
		}
	}
	return leaderless
}

func (w *world) leaders(namespace string) (n int) {
	for _, c := range w.candidates {
		if c.Leads(namespace) || c.member.IsLeaderFor(types.NamespacedName{Namespace: namespace, Name: "shop"}) {
			n++
		}
	}
	return n
}

// leases counts those that a candidate leads.
func (c *candidate) leases() (n int) {
	c.mu.RLock()
	defer c.mu.RUnlock()
	for name := range c.terms {
		if c.fresh(name) {
			n++
		}
	}
	return n
}

// shares returns how many leases each candidate leads, fewest first.
func shares(candidates ...*candidate) (counts []int) {
	for _, c := range candidates {
		counts = append(counts, c.leases())
	}
	slices.Sort(counts)
	return counts
}
