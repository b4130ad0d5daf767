package rig

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	networkingv1alpha1 "knative.dev/networking/pkg/apis/networking/v1alpha1"
	"knative.dev/pkg/apis"
	"knative.dev/pkg/kmeta"
	autoscalingv1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
)

// Revision is a Revision with its PodAutoscaler, Deployment and pods.
type Revision struct {
	Name string
	rig  *Rig
}

// Revision names a Revision in the test's namespace.
func (r *Rig) Revision(name string) *Revision { return &Revision{Name: name, rig: r} }

// Object reads the Revision.
func (v *Revision) Object() *servingv1.Revision {
	r := v.rig
	r.T.Helper()
	revision, err := r.Serving.ServingV1().Revisions(r.Namespace).Get(r.Ctx, v.Name, metav1.GetOptions{})
	r.Must(err)
	return revision
}

// Annotate edits the live Revision's annotations (see Builder.Set).
func (v *Revision) Annotate(pairs ...string) {
	r := v.rig
	r.T.Helper()
	r.Must(retryOnConflict(func() error {
		revision := v.Object()
		r.annotate(&revision.ObjectMeta, pairs)
		_, err := r.Serving.ServingV1().Revisions(r.Namespace).Update(r.Ctx, revision, metav1.UpdateOptions{})
		return err
	}))
	r.Logf("annotated %s with %q", v.Name, pairs)
}

// PodAutoscaler reads the Revision's PodAutoscaler.
func (v *Revision) PodAutoscaler() *autoscalingv1alpha1.PodAutoscaler {
	v.rig.T.Helper()
	pa, err := v.podAutoscaler()
	v.rig.Must(err)
	return pa
}

func (v *Revision) podAutoscaler() (*autoscalingv1alpha1.PodAutoscaler, error) {
	return v.rig.Serving.AutoscalingV1alpha1().PodAutoscalers(v.rig.Namespace).Get(v.rig.Ctx, v.Name, metav1.GetOptions{})
}

// DeploymentName returns the name of the Revision's Deployment.
func (v *Revision) DeploymentName() string { return kmeta.ChildName(v.Name, "-deployment") }

func (v *Revision) deployment() (*appsv1.Deployment, error) {
	return v.rig.Kube.AppsV1().Deployments(v.rig.Namespace).Get(v.rig.Ctx, v.DeploymentName(), metav1.GetOptions{})
}

// Replicas reads the number of pods that the Deployment asks for.
func (v *Revision) Replicas() int {
	v.rig.T.Helper()
	deployment, err := v.deployment()
	v.rig.Must(err)
	return int(*deployment.Spec.Replicas)
}

// WaitReplicas waits until the Deployment asks for n pods. A count that lasts only a moment may be missed: see History.
func (v *Revision) WaitReplicas(n int) {
	v.rig.T.Helper()
	v.rig.Eventually(fmt.Sprintf("%s asking for %d", v.Name, n), func() error {
		deployment, err := v.deployment()
		if err != nil {
			return err
		}
		return cmp.Or(Equal(int(*deployment.Spec.Replicas), n), v.recorded(n))
	})
}

// recorded keeps a wait from ending before the History shows it, which would put the change after whatever the test does next.
func (v *Revision) recorded(n int) error { return Equal(v.History().Last(), n) }

// WaitPods waits until the Deployment asks for n pods and has n ready. Terminating pods do not count.
func (v *Revision) WaitPods(n int) {
	v.rig.T.Helper()
	v.rig.Eventually(fmt.Sprintf("%s with %d ready", v.Name, n), func() error {
		deployment, err := v.deployment()
		if err != nil {
			return err
		}
		if asked, ready := int(*deployment.Spec.Replicas), int(deployment.Status.ReadyReplicas); asked != n || ready != n {
			return fmt.Errorf("it asks for %d and has %d ready", asked, ready)
		}
		return v.recorded(n)
	})
}

// WaitNoPod waits until the last pod has gone. One that is terminating answers until the activator has heard of that.
func (v *Revision) WaitNoPod() {
	v.rig.T.Helper()
	v.WaitPods(0)
	v.rig.Eventually(v.Name+" with no pod left", func() error { return Equal(len(v.Pods()), 0) })
}

// StaysAt fails the test unless the Deployment asks for n pods now, and for no other number during d.
func (v *Revision) StaysAt(n int, d time.Duration) {
	v.rig.T.Helper()
	v.rig.Eventually("the history of "+v.Name, func() error { return Equal(v.History().Last(), v.Replicas()) })
	began := time.Now()
	v.rig.Consistently(d, fmt.Sprintf("%s staying at %d", v.Name, n), func() error {
		if history := v.History().Since(began); !slices.Equal(history.Counts(), []int{n}) {
			return fmt.Errorf("it asked for %s", history)
		}
		return nil
	})
}

// Pods lists the Revision's pods by name, terminating ones included.
func (v *Revision) Pods() []corev1.Pod {
	r := v.rig
	r.T.Helper()
	pods, err := r.Kube.CoreV1().Pods(r.Namespace).List(r.Ctx, metav1.ListOptions{LabelSelector: serving.RevisionLabelKey + "=" + v.Name})
	r.Must(err)
	return pods.Items
}

// PodNames lists, in order, the pods that are not terminating.
func (v *Revision) PodNames() []string {
	v.rig.T.Helper()
	var names []string
	for _, pod := range v.Pods() {
		if pod.DeletionTimestamp == nil {
			names = append(names, pod.Name)
		}
	}
	return names
}

// WaitCondition waits until a condition of the PodAutoscaler has a status, and returns it.
func (v *Revision) WaitCondition(kind apis.ConditionType, status corev1.ConditionStatus) apis.Condition {
	v.rig.T.Helper()
	var condition *apis.Condition
	v.rig.Eventually(fmt.Sprintf("%s with %s=%s", v.Name, kind, status), func() error {
		pa, err := v.podAutoscaler()
		if err != nil {
			return err
		}
		if condition = pa.Status.GetCondition(kind); condition == nil || condition.Status != status {
			return fmt.Errorf("it has %s", describeConditions(pa.Status.Conditions))
		}
		return nil
	})
	return *condition
}

// WaitEvent waits for an event with this reason on the Revision or its PodAutoscaler.
func (v *Revision) WaitEvent(reason string) corev1.Event {
	v.rig.T.Helper()
	return v.rig.WaitEvent(v.Name, reason)
}

// WaitProxy waits until the activator is in the request path.
func (v *Revision) WaitProxy() {
	v.rig.T.Helper()
	v.waitMode(networkingv1alpha1.SKSOperationModeProxy, corev1.ConditionTrue)
}

// WaitServe waits until the activator is out of the request path.
func (v *Revision) WaitServe() {
	v.rig.T.Helper()
	v.waitMode(networkingv1alpha1.SKSOperationModeServe, corev1.ConditionFalse)
}

func (v *Revision) waitMode(mode networkingv1alpha1.ServerlessServiceOperationMode, viaActivator corev1.ConditionStatus) {
	r := v.rig
	r.T.Helper()
	r.Eventually(fmt.Sprintf("%s in %s mode", v.Name, mode), func() error {
		sks, err := r.Networking.NetworkingV1alpha1().ServerlessServices(r.Namespace).Get(r.Ctx, v.Name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		populated := sks.Status.GetCondition(networkingv1alpha1.ActivatorEndpointsPopulated)
		if sks.Spec.Mode != mode || populated == nil || populated.Status != viaActivator {
			return fmt.Errorf("it is in %s mode with %s", sks.Spec.Mode, describeConditions(sks.Status.Conditions))
		}
		return nil
	})
}

func describeConditions(conditions []apis.Condition) string {
	described := make([]string, len(conditions))
	for i, c := range conditions {
		described[i] = strings.TrimSpace(fmt.Sprintf("%s=%s %s %s", c.Type, c.Status, c.Reason, c.Message))
	}
	return "[" + strings.Join(described, "; ") + "]"
}
