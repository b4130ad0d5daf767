package leader

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"knative.dev/pkg/hash"
)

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

func TestResigningWaitsForWritesAndAllowsNoMore(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCandidate(time.Hour)
		if err := errors.Join(c.renew("lease", time.Now()), c.Promote(hash.NewBucketSet(sets.New("lease")).Buckets()[0], nil)); err != nil {
			t.Fatal(err)
		}
		began := time.Now()
		slowWrite := func() error {
			time.Sleep(2 * time.Second)
			return nil
		}
		go func() { _ = c.WhileLeading("team", slowWrite) }()
		synctest.Wait()
		c.resign("lease")
		if err := c.WhileLeading("team", slowWrite); !errors.Is(err, ErrNotLeading) || time.Since(began) != 2*time.Second {
			t.Errorf("it resigned after %v, and a write then gave %v", time.Since(began), err)
		}
	})
}
