package services

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"knative.dev/serving/pkg/apis/serving"

	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/starts"
)

func TestTheStartTimeOfASleepingRevisionOutlastsARestart(t *testing.T) {
	s := startTimes{byUID: map[string]starts.Estimate{}}
	s.recall(&appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{
		Labels:      map[string]string{serving.RevisionUID: "uid"},
		Annotations: map[string]string{record.Key: `{"v":1,"replicas":0,"moves":[{"at":1798201224574,"low":1,"high":1}],"startSeconds":14}`},
	}})
	if got := s.of("uid", 0); got != 14*time.Second {
		t.Errorf("it is %v", got)
	}
}

func TestAPodThatWasPendingForAnHourDoesNotSetTheStartTime(t *testing.T) {
	s := startTimes{byUID: map[string]starts.Estimate{}}
	meta, now := metav1.ObjectMeta{Labels: map[string]string{serving.RevisionUID: "uid"}}, time.Now()
	s.recall(&appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{ProgressDeadlineSeconds: ptr.To[int32](900)}})
	var got []time.Duration
	for _, took := range []time.Duration{time.Hour, 30 * time.Second, 40 * time.Second} {
		meta.CreationTimestamp, now = metav1.Time{Time: now}, now.Add(took)
		s.learn(&corev1.Pod{ObjectMeta: meta, Status: corev1.PodStatus{Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Time{Time: now}},
		}}})
		got = append(got, s.of("uid", 0))
	}
	if diff := cmp.Diff([]time.Duration{15 * time.Minute, 30 * time.Second, 40 * time.Second}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAPodThatTurnedUnreadyIsNotStarting(t *testing.T) {
	began := time.Now()
	for unreadyAfter, want := range map[time.Duration]bool{0: true, time.Hour: false} {
		pod := &corev1.Pod{Status: corev1.PodStatus{StartTime: &metav1.Time{Time: began}, Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Time{Time: began.Add(unreadyAfter)}},
		}}}
		if got := neverReady(pod); got != want {
			t.Errorf("unready since %v after its start: got %v", unreadyAfter, got)
		}
	}
}
