package engine

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"

	"github.com/headroom-autoscaler/headroom/pkg/scaler"
)

// slowTeam is a team whose API server holds up one Revision's writes past their time-out.
type slowTeam struct {
	*team
	slow string
	// pending is the newest write that was held up.
	pending *Change
}

func (m *slowTeam) Write(ctx context.Context, key Key, c Change) (Target, error) {
	if key.Name != m.slow {
		return m.team.Write(ctx, key, c)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending = &c
	return Target{}, context.DeadlineExceeded
}

func TestAWriteInDoubtKeepsItsPodsBooked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := &slowTeam{team: &team{t: t, gpus: 4, pool: NewPool(func() {})}, slow: "a"}
		m.engine = New(m, zap.NewNop().Sugar())
		m.engine.SetUnheard(false)
		go m.engine.Run(t.Context())
		a, b := m.add("a", 0, nil), m.add("b", 0, nil)
		m.pass(5 * time.Second)

		a.settings.Policy.Min = 3
		m.pass(time.Second)
		// It no longer wants them, but the write may yet land.
		a.settings.Policy.Min, b.settings.Policy.Min = 0, 4
		m.pass(5 * time.Second)
		m.want(0, 1)

		if _, err := m.team.Write(t.Context(), Key{Name: "a"}, *m.pending); err != nil {
			t.Fatal(err)
		}
		m.slow = ""
		m.pass(3 * time.Minute)
		m.want(0, 4)
	})
}

func TestAForgottenRevisionGivesUpItsClaim(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newTeam(t, 4)
		b := m.add("b", 4, func(s *scaler.Settings) { s.Policy.Min = 4 })
		m.pass(5 * time.Second)
		m.add("a", 0, func(s *scaler.Settings) { s.Policy.Min = 2 })
		m.pass(3 * time.Second)
		m.want(2, 0) // It waits for the two pods that are leaving.

		// As when it moves to another class, the pool still has it as a member.
		m.engine.Forget(Key{Name: "a"})
		if got := m.pool.Allowance(b.name); got.By != "" && got.Share != 4 {
			t.Errorf("b is held to %+v, want all 4 pods to be its due", got)
		}
	})
}

func TestASleeperIsWokenWhenItsShareComes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newTeam(t, 1)
		m.add("a", 1, func(s *scaler.Settings) { s.Policy.Min = 1 })
		m.add("b", 0, func(s *scaler.Settings) { s.Policy.Min = 1 })
		m.pass(3 * time.Minute)
		m.want(1, 0)
		if facts, _ := m.engine.Snapshot(Key{Name: "b"}, ""); !facts.Plan.Asleep {
			t.Fatalf("b is awake, and so would notice by itself: %+v", facts.Plan)
		}

		// The budget goes. No report comes, and no view of the cluster.
		m.gpus = 2
		m.pool.Reset(nil, nil)
		synctest.Wait()
		m.want(1, 1)
	})
}
