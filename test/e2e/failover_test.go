//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// TestFailover takes the controllers away in four ways, in the middle of a burst. The steps share their
// Services and depend on each other's order: the kubelet restarts a container at once only the first time.
func TestFailover(t *testing.T) {
	r := rig.NewSerial(t)
	r.RequireLocal()
	var sleepers []*rig.Service
	for i := range 3 {
		sleepers = append(sleepers, r.Service(fmt.Sprint("asleep-", i)).Set("initial-scale", "0").Submit())
	}
	memories := newMemories(r)
	for _, svc := range sleepers {
		svc.WaitReady()
		svc.Revision.WaitProxy()
	}

	killLeader(r, sleepers[0])
	pauseLeader(r, sleepers[1], memories.burst.Revision)
	stopLeader(r, sleepers[2])

	leader, standby := r.WaitLeader()
	before := r.Lease()
	r.Signal(rig.SystemNamespace, standby, "KILL")
	r.Signal(rig.SystemNamespace, leader, "KILL")
	lost := time.Now()
	r.Eventually("a new process with the lease", func() error {
		return rig.Equal(*r.Lease().Spec.HolderIdentity != *before.Spec.HolderIdentity, true)
	})
	r.Logf("MEASURED both killed: a new leader after %s", time.Since(lost).Round(time.Millisecond))
	memories.check(r, lost)
	r.WaitLeader()
}

func killLeader(r *rig.Rig, sleeper *rig.Service) {
	leader, _ := r.WaitLeader()
	r.Signal(rig.SystemNamespace, leader, "KILL")
	wakesWithin(r, "SIGKILL", sleeper, 15*time.Second)
}

func stopLeader(r *rig.Rig, sleeper *rig.Service) {
	leader, _ := r.WaitLeader()
	held := r.Lease()
	r.Must(r.Kube.CoreV1().Pods(rig.SystemNamespace).Delete(r.Ctx, leader, metav1.DeleteOptions{}))
	// Until the kubelet has sent the signal, the old leader would do the waking.
	for deadline := time.Now().Add(r.Timeout); rig.Holder(held) == leader; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			r.T.Fatal("the deleted leader keeps the lease")
		}
		last := held
		held = r.Lease()
		if holder := rig.Holder(held); holder != "" && holder != leader && held.Spec.AcquireTime.Sub(last.Spec.RenewTime.Time) >= 10*time.Second {
			r.T.Error("the lease was not released: it ran out")
		}
	}
	wakesWithin(r, "clean stop", sleeper, 2*time.Second)
}

// wakesWithin sends a request to a Service at zero, just after the leader has gone, and times its first pod
// being asked for. So that a busy machine cannot fail it, the limit grows by ten times the slowest read of the
// lease meanwhile: a takeover is a chain of fewer calls to the API server than that.
// mostSlack is the most that a slow API server adds to a limit. It is well under the
// lease's duration, so waiting for one lease more always fails.
const mostSlack = 5 * time.Second

func wakesWithin(r *rig.Rig, fault string, sleeper *rig.Service, limit time.Duration) {
	r.T.Helper()
	began, reply := time.Now(), sleeper.Go("")
	var slowest time.Duration
	for ; sleeper.Revision.History().Last() == 0 && time.Since(began) < r.Timeout; time.Sleep(20 * time.Millisecond) {
		asked := time.Now()
		r.Lease()
		slowest = max(slowest, time.Since(asked))
	}
	_, err := reply()
	r.Must(err)
	took := sleeper.Revision.History().Since(began)[1].At.Sub(began)
	r.Logf("MEASURED %s: awake after %s (slowest read %s)", fault, took.Round(time.Millisecond), slowest.Round(time.Millisecond))
	if took > limit+min(10*slowest, mostSlack) {
		r.T.Errorf("%s: waking took %s, want %s at most", fault, took, limit)
	}
}

// pauseLeader resumes a deposed leader while its successor is paused in turn, so that any write is the old
// leader's. It has reasons to write: a request waits at zero, and it has heard nothing of the burst for two windows.
func pauseLeader(r *rig.Rig, sleeper *rig.Service, burst *rig.Revision) {
	old, successor := r.WaitLeader()
	resumeOld := pausePods(r, old)
	r.Eventually("the standby with the lease", func() error { return rig.Equal(rig.Holder(r.Lease()), successor) })
	resumeSuccessor := pausePods(r, successor)
	written := func() string {
		return fmt.Sprintf("replicas %d and %d, desiredScale %d", sleeper.Revision.Replicas(), burst.Replicas(), sleeper.Revision.PodAutoscaler().Status.GetDesiredScale())
	}
	before, renewed := written(), r.Lease().Spec.RenewTime.Time
	reply := sleeper.Go("")
	resumeOld()
	r.Consistently(3*time.Second, "no write by the old leader", func() error {
		now, lease := written(), r.Lease()
		if rig.Holder(lease) == successor {
			return rig.Equal(now, before)
		}
		// On a machine so slow that the successor's lease ran out, the old leader leads by right.
		if after := lease.Spec.AcquireTime.Sub(renewed); after < 10*time.Second {
			return fmt.Errorf("the lease passed to %q only %s after it was renewed", rig.Holder(lease), after)
		}
		return nil
	})
	resumeSuccessor()
	_, err := reply()
	r.Must(err)
}

// pausePods stops the processes of some of our pods until resume is called or the test ends.
func pausePods(r *rig.Rig, pods ...string) (resume func()) {
	signal := func(name string) {
		for _, pod := range pods {
			r.Signal(rig.SystemNamespace, pod, name)
		}
	}
	resume = sync.OnceFunc(func() { signal("CONT") })
	r.T.Cleanup(resume)
	signal("STOP")
	return resume
}

func TestUnreadableRecordHolds(t *testing.T) {
	const period = 20 * time.Second
	r := rig.New(t)
	revision := r.Service("lost").Set("min-scale", "2", "scale-down-velocity", "10/"+period.String()).Create().Revision
	revision.WaitCondition("LoadKnown", corev1.ConditionTrue)

	spoiled := time.Now()
	r.Run("kubectl", "-n", r.Namespace, "annotate", "--overwrite", "deployment", revision.DeploymentName(), recordAnnotation+`={"v":1,"repl`)
	revision.WaitEvent("RecordUnreadable")
	revision.Annotate("min-scale", "1")
	revision.WaitReplicas(1)
	r.Eventually("the history", func() error { return rig.Equal(revision.History().Last(), 1) })

	history := revision.History().Since(spoiled)
	if !slices.Equal(history.Counts(), []int{2, 1}) || history[1].At.Sub(spoiled) < period {
		t.Errorf("it asked for %s, want 2 for %s from %s", history, period, spoiled.UTC().Format(time.TimeOnly))
	}
	waitRecord(r, revision, "a sound record", func(s storedRecord) bool { return s.Version == 1 && s.Replicas == 1 })
	revision.WaitCondition("LoadKnown", corev1.ConditionTrue)
}
