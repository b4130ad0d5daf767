package relay

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	"knative.dev/pkg/network"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
)

const (
	// The stock autoscaler's ports, which the relay has too.
	websocketPort = wiring.ReportPort
	metricsPort   = 9090
	profilingPort = 8008
	// adminPort serves the relay's probes and its own metrics.
	adminPort = 9091
)

// meta has no owner: the relay must outlive everything in config/, because the
// activators depend on it for as long as the selector leads to it.
func (s settings) meta(name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: s.servingNamespace, Name: name, Labels: ownLabels(name)}
}

func ownLabels(app string) map[string]string {
	return map[string]string{
		wiring.AppLabel:                app,
		"app.kubernetes.io/name":       "headroom",
		"app.kubernetes.io/component":  "relay",
		"app.kubernetes.io/managed-by": controllerApp,
	}
}

func selectApp(app string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{wiring.AppLabel: app}}
}

// upstreamService leads where Serving's own Service did.
func (s settings) upstreamService(selector map[string]string) *corev1.Service {
	port := func(name string, number int32) corev1.ServicePort {
		return corev1.ServicePort{Name: name, Protocol: corev1.ProtocolTCP, Port: number, TargetPort: intstr.FromInt32(number)}
	}
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: s.meta(wiring.Upstream),
		Spec: corev1.ServiceSpec{
			Selector: selector,
			Ports:    []corev1.ServicePort{port("http", websocketPort), port("http-metrics", metricsPort), port("http-profiling", profilingPort)},
		},
	}
}

// deployment gives its pods every label of selector, so that Serving's Service can lead to them.
func (s settings) deployment(selector map[string]string, image string) *appsv1.Deployment {
	podLabels := ownLabels(wiring.Relay)
	maps.Copy(podLabels, selector)
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: s.meta(wiring.Relay),
		Spec: appsv1.DeploymentSpec{
			Replicas: ptr.To[int32](2),
			Selector: selectApp(wiring.Relay),
			// A release that cannot start, or cannot reach the stock autoscaler, replaces nothing.
			Strategy: appsv1.DeploymentStrategy{
				Type:          appsv1.RollingUpdateDeploymentStrategyType,
				RollingUpdate: &appsv1.RollingUpdateDeployment{MaxUnavailable: ptr.To(intstr.FromInt32(0)), MaxSurge: ptr.To(intstr.FromInt32(1))},
			},
			// Controllers subscribe to a new pod before an old one sends it activators.
			MinReadySeconds: 1,
			Template:        corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: podLabels}, Spec: s.pod(image)},
		},
	}
}

func (s settings) pod(image string) corev1.PodSpec {
	return corev1.PodSpec{
		AutomountServiceAccountToken: ptr.To(false),
		EnableServiceLinks:           ptr.To(false),
		Affinity: &corev1.Affinity{PodAntiAffinity: &corev1.PodAntiAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{
				Weight:          100,
				PodAffinityTerm: corev1.PodAffinityTerm{LabelSelector: selectApp(wiring.Relay), TopologyKey: corev1.LabelHostname},
			}},
		}},
		Containers: []corev1.Container{s.container(image)},
	}
}

func (s settings) container(image string) corev1.Container {
	port := func(name string, number int32) corev1.ContainerPort {
		return corev1.ContainerPort{Name: name, Protocol: corev1.ProtocolTCP, ContainerPort: number}
	}
	return corev1.Container{
		Name:  "relay",
		Image: image,
		Args:  []string{"-upstream=" + network.GetServiceHostname(wiring.Upstream, s.servingNamespace)},
		Env:   []corev1.EnvVar{{Name: "GOMEMLIMIT", Value: "96MiB"}},
		// The first three have the stock autoscaler's names, in case the Service targets them by name.
		Ports: []corev1.ContainerPort{
			port("websocket", websocketPort), port("metrics", metricsPort), port("profiling", profilingPort),
			port("feed", wiring.FeedPort), port("admin", adminPort),
		},
		// No CPU limit: throttling would delay every wake-up.
		Resources: corev1.ResourceRequirements{
			Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("25m"), corev1.ResourceMemory: resource.MustParse("32Mi")},
			Limits:   corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("128Mi")},
		},
		// A hung relay must leave the Service before its activators give up on it, after 10 s.
		ReadinessProbe: probe("/readyz", 2, 3),
		LivenessProbe:  probe("/healthz", 10, 3),
		SecurityContext: &corev1.SecurityContext{
			AllowPrivilegeEscalation: ptr.To(false),
			ReadOnlyRootFilesystem:   ptr.To(true),
			RunAsNonRoot:             ptr.To(true),
			Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
		},
	}
}

// probe sets every number that the API server would default, or the result would look like drift.
func probe(path string, periodSeconds, failures int32) *corev1.Probe {
	return &corev1.Probe{
		ProbeHandler:     corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromInt32(adminPort)}},
		PeriodSeconds:    periodSeconds,
		TimeoutSeconds:   2,
		SuccessThreshold: 1,
		FailureThreshold: failures,
	}
}

func (s settings) disruptionBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		TypeMeta:   metav1.TypeMeta{APIVersion: "policy/v1", Kind: "PodDisruptionBudget"},
		ObjectMeta: s.meta(wiring.Relay),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   selectApp(wiring.Relay),
			MinAvailable:               ptr.To(intstr.FromInt32(1)),
			UnhealthyPodEvictionPolicy: ptr.To(policyv1.AlwaysAllow),
		},
	}
}
