package leader

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/fake"
	kubetesting "k8s.io/client-go/testing"
	"knative.dev/pkg/hash"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/reconciler"
	"knative.dev/pkg/system"
)

// candidate is one process in an election, with one member.
type candidate struct {
	*Election
	member     *reconciler.LeaderAwareFuncs
	promotions atomic.Int32
	cutOff     atomic.Bool
	stop       func()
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

// stand enters a process into the election that is held on api's leases.
func stand(t *testing.T, api *fake.Clientset) *candidate {
	config, err := Config(nil)
	if err != nil {
		t.Fatal(err)
	}
	c, own := newCandidate(config.RenewDeadline), &fake.Clientset{}
	own.AddReactor("*", "*", func(action kubetesting.Action) (bool, runtime.Object, error) {
		if c.cutOff.Load() {
			return true, nil, errors.New("cut off")
		}
		return kubetesting.ObjectReaction(api.Tracker())(action)
	})
	ctx, cancel := context.WithCancel(logging.WithLogger(t.Context(), zap.NewNop().Sugar()))
	campaign := c.Campaign(own, config.GetComponentConfig("test"))
	impl := campaign.NewController(ctx, nil)
	go func() { _ = impl.Run(ctx) }()
	c.stop = func() {
		cancel()
		campaign.Wait()
	}
	t.Cleanup(c.stop)
	time.Sleep(time.Second)
	return c
}

func TestTakeover(t *testing.T) {
	t.Setenv(system.NamespaceEnvKey, "headroom-system")
	for name, c := range map[string]struct {
		end    func(*candidate)
		within time.Duration
	}{
		"after a clean stop": {func(c *candidate) { c.stop() }, 2 * time.Second},
		"after a crash":      {func(c *candidate) { c.cutOff.Store(true) }, 14 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				api := fake.NewSimpleClientset()
				first, second := stand(t, api), stand(t, api)
				time.Sleep(time.Minute)
				if !first.Leads("team") || second.Leads("team") {
					t.Fatal("the first to stand does not lead alone")
				}
				ended := time.Now()
				for c.end(first); !second.Leads("team"); time.Sleep(50 * time.Millisecond) {
					if time.Since(ended) > c.within {
						t.Fatalf("no takeover within %v", c.within)
					}
				}
				if first.Leads("team") {
					t.Error("both lead")
				}
			})
		})
	}
}

func TestAPausedLeaderLeadsNothingUntilItRenews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, bucket := newCandidate(7*time.Second), hash.NewBucketSet(sets.New("lease")).Buckets()[0]
		key := types.NamespacedName{Namespace: "team", Name: "shop"}
		check := func(when string, leads bool, promotions int32) {
			t.Helper()
			if c.Leads("team") != leads || c.member.IsLeaderFor(key) != leads || c.promotions.Load() != promotions {
				t.Errorf("%s: leads %v, its member %v, %d promotions", when, c.Leads("team"), c.member.IsLeaderFor(key), c.promotions.Load())
			}
		}
		if err := errors.Join(c.renew("lease", time.Now()), c.Promote(bucket, nil), c.renew("lease", time.Now())); err != nil {
			t.Fatal(err)
		}
		check("at first", true, 1)
		time.Sleep(7 * time.Second)
		check("after the pause", false, 1)
		if err := c.renew("lease", time.Now()); err != nil {
			t.Fatal(err)
		}
		check("after a late renewal", true, 2)
		c.Demote(bucket)
		check("after a demotion", false, 2)
	})
}

func TestANamespaceHasOneLeader(t *testing.T) {
	var candidates []*candidate
	for _, bucket := range hash.NewBucketSet(sets.New("a", "b", "c")).Buckets() {
		c := newCandidate(time.Hour)
		if err := errors.Join(c.renew(bucket.Name(), time.Now()), c.Promote(bucket, nil)); err != nil {
			t.Fatal(err)
		}
		candidates = append(candidates, c)
	}
	busy := sets.New[int]()
	for n := range 50 {
		namespace, leaders := fmt.Sprint("team-", n), 0
		for i, c := range candidates {
			if c.Leads(namespace) {
				leaders++
				busy.Insert(i)
			}
			for name := range 5 {
				if key := (types.NamespacedName{Namespace: namespace, Name: fmt.Sprint(name)}); c.member.IsLeaderFor(key) != c.Leads(namespace) {
					t.Errorf("%s is led apart from its namespace", key)
				}
			}
		}
		if leaders != 1 {
			t.Errorf("%s has %d leaders", namespace, leaders)
		}
	}
	if busy.Len() != len(candidates) {
		t.Errorf("only %d of %d have work", busy.Len(), len(candidates))
	}
}
