package podstate

import (
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestReady(t *testing.T) {
	at := metav1.Unix(100, 0)
	for name, tc := range map[string]struct {
		phase   corev1.PodPhase
		status  corev1.ConditionStatus
		deleted *metav1.Time
		ready   bool
		since   time.Time
	}{
		"ready":                      {corev1.PodRunning, corev1.ConditionTrue, nil, true, at.Time},
		"unready":                    {corev1.PodRunning, corev1.ConditionFalse, nil, false, time.Time{}},
		"on a lost node":             {corev1.PodRunning, corev1.ConditionUnknown, nil, false, time.Time{}},
		"terminating":                {corev1.PodRunning, corev1.ConditionTrue, &at, false, at.Time},
		"failed, but not yet marked": {corev1.PodFailed, corev1.ConditionTrue, nil, false, at.Time},
	} {
		pod := &corev1.Pod{Status: corev1.PodStatus{Phase: tc.phase, Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue},
			{Type: corev1.PodReady, Status: tc.status, LastTransitionTime: at},
		}}}
		pod.DeletionTimestamp = tc.deleted
		if ready, since := Ready(pod), ReadySince(pod); ready != tc.ready || !since.Equal(tc.since) {
			t.Errorf("%s: ready is %t since %v, want %t since %v", name, ready, since, tc.ready, tc.since)
		}
	}
}
