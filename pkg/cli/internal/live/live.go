// Package live takes from a cluster what a simulation of one of its Services needs.
package live

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"knative.dev/pkg/apis"
	"knative.dev/pkg/kmeta"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned"
	"knative.dev/serving/pkg/deployment"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/source/podstate"
)

// Cluster is where the Service runs.
type Cluster struct {
	Kube                        kubernetes.Interface
	Serving                     servingclient.Interface
	Namespace, ServingNamespace string
}

// Service is a Knative Service as it runs.
type Service struct {
	// Objects are the Service and, if they may be read, its defaults, config-autoscaler and config-deployment.
	Objects []manifest.Object
	// StartTime is 0 if nothing tells it. MeasuredOn says what did.
	StartTime  time.Duration
	MeasuredOn string
	Warnings   []string
}

// Read needs the right to get the Service. It does without the rest, and says so.
func (c *Cluster) Read(ctx context.Context, name string) (*Service, error) {
	service, err := c.Serving.ServingV1().Services(c.Namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("namespace %s has no Knative Service %s; 'kubectl get ksvc' shows them", c.Namespace, name)
	} else if err != nil {
		return nil, err
	}
	s := &Service{}
	service.SetGroupVersionKind(servingv1.SchemeGroupVersion.WithKind("Service"))
	if s.Objects, err = manifest.Of("Service "+name, service); err != nil {
		return nil, err
	}
	s.StartTime, s.MeasuredOn = c.startTime(ctx, service.Status.LatestReadyRevisionName)

	for _, name := range []string{asconfig.ConfigName, deployment.ConfigName} {
		config, err := c.Kube.CoreV1().ConfigMaps(c.ServingNamespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			s.Warnings = append(s.Warnings, fmt.Sprintf("Serving's defaults stand in for the cluster's: %v", err))
			break
		}
		config.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("ConfigMap"))
		settings, err := manifest.Of("ConfigMap "+name, config)
		if err != nil {
			return nil, err
		}
		s.Objects = append(settings, s.Objects...)
	}
	return s, c.addDefaults(ctx, s)
}

// addDefaults adds the Service's Namespace and Headroom's config-defaults, where they exist and may be read.
func (c *Cluster) addDefaults(ctx context.Context, s *Service) error {
	add := func(kind, name string, object runtime.Object, err error) error {
		if err != nil {
			if !apierrors.IsNotFound(err) {
				s.Warnings = append(s.Warnings, fmt.Sprintf("any defaults in %s %s are left out: %v", kind, name, err))
			}
			return nil
		}
		object.GetObjectKind().SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind(kind))
		objects, err := manifest.Of(kind+" "+name, object)
		s.Objects = append(objects, s.Objects...)
		return err
	}
	namespace, err := c.Kube.CoreV1().Namespaces().Get(ctx, c.Namespace, metav1.GetOptions{})
	if err := add("Namespace", c.Namespace, namespace, err); err != nil {
		return err
	}
	config, err := c.Kube.CoreV1().ConfigMaps(wiring.SystemNamespace).Get(ctx, annotation.DefaultsConfigName, metav1.GetOptions{})
	return add("ConfigMap", annotation.DefaultsConfigName, config, err)
}

// startTime asks the best source first. One that cannot be read is passed over.
func (c *Cluster) startTime(ctx context.Context, revision string) (time.Duration, string) {
	if revision == "" {
		return 0, ""
	}
	if d, err := c.Kube.AppsV1().Deployments(c.Namespace).Get(ctx, kmeta.ChildName(revision, "-deployment"), metav1.GetOptions{}); err == nil {
		if r, err := record.Decode(d.Annotations[record.Key], record.Clock{Wall: time.Now()}); err == nil && r.StartTime > 0 {
			return r.StartTime, "Headroom's record of " + revision
		}
	}
	if pods, err := c.Kube.CoreV1().Pods(c.Namespace).List(ctx, metav1.ListOptions{LabelSelector: serving.RevisionLabelKey + "=" + revision}); err == nil {
		if starts := starts(pods.Items); len(starts) > 0 {
			return starts[len(starts)/2], display.Count(len(starts), "pod") + " of " + revision
		}
	}
	// A Revision that sleeps has only its first start to show.
	if r, err := c.Serving.ServingV1().Revisions(c.Namespace).Get(ctx, revision, metav1.GetOptions{}); err == nil {
		if ready := r.Status.GetCondition(apis.ConditionReady); ready.IsTrue() && r.Annotations[autoscaling.InitialScaleAnnotationKey] != "0" {
			if took := between(r.CreationTimestamp.Time, ready.LastTransitionTime.Inner.Time); took <= longestStart {
				return took, "the first start of " + revision
			}
		}
	}
	return 0, ""
}

// longestStart tells a start from a later return to readiness.
const longestStart = time.Hour

// starts returns, in order, how long the pods took that became ready and never restarted.
func starts(pods []corev1.Pod) (all []time.Duration) {
	for i := range pods {
		pod := &pods[i]
		restarted := slices.ContainsFunc(pod.Status.ContainerStatuses, func(s corev1.ContainerStatus) bool { return s.RestartCount > 0 })
		if took := between(pod.CreationTimestamp.Time, podstate.ReadySince(pod)); podstate.Ready(pod) && !restarted && took <= longestStart {
			all = append(all, took)
		}
	}
	slices.Sort(all)
	return all
}

// between is at least a second, the smallest step of Kubernetes' times.
func between(created, ready time.Time) time.Duration { return max(ready.Sub(created), time.Second) }
