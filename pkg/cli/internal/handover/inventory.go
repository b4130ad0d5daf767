package handover

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/serving"
	servingv1 "knative.dev/serving/pkg/apis/serving/v1"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	servingclient "knative.dev/serving/pkg/client/clientset/versioned"
)

// DefaultClassKey is the key of config-autoscaler that names the cluster's default class.
const DefaultClassKey = "pod-autoscaler-class"

// Cluster is where a handover takes place.
type Cluster struct {
	Kube    kubernetes.Interface
	Serving servingclient.Interface
	// Say tells the user of progress. It may be called from several goroutines.
	Say func(format string, args ...any)
}

// Scope is one Service, or with the zero value, everything in the cluster.
type Scope struct{ Namespace, Service string }

// selector finds the Scope's Revisions and what they own.
func (s Scope) selector() metav1.ListOptions {
	if s.Service == "" {
		return metav1.ListOptions{}
	}
	return metav1.ListOptions{LabelSelector: serving.ServiceLabelKey + "=" + s.Service}
}

// Inventory is what a Scope holds.
type Inventory struct {
	revisions []servingv1.Revision
	// classes are those of the PodAutoscalers, by namespace/name.
	classes   map[string]string
	templates []template
}

// template is that of a Service, or of a Configuration that no Service owns.
type template struct {
	kind string
	meta *metav1.ObjectMeta
	spec *servingv1.RevisionTemplateSpec
	// latest names its newest ready Revision.
	latest string
}

// Survey reads a Scope.
func (c Cluster) Survey(ctx context.Context, s Scope) (*Inventory, error) {
	templates, err := c.templates(ctx, s)
	if err != nil {
		return nil, err
	}
	revisions, err := c.Serving.ServingV1().Revisions(s.Namespace).List(ctx, s.selector())
	if err != nil {
		return nil, fmt.Errorf("listing Revisions: %w", err)
	}
	pas, err := c.Serving.AutoscalingV1alpha1().PodAutoscalers(s.Namespace).List(ctx, s.selector())
	if err != nil {
		return nil, fmt.Errorf("listing PodAutoscalers: %w", err)
	}
	inv := &Inventory{revisions: revisions.Items, classes: map[string]string{}, templates: templates}
	for i := range pas.Items {
		pa := &pas.Items[i]
		inv.classes[pa.Namespace+"/"+pa.Name] = pa.Class()
	}
	return inv, nil
}

func (c Cluster) templates(ctx context.Context, s Scope) ([]template, error) {
	client := c.Serving.ServingV1()
	if s.Service != "" {
		service, err := client.Services(s.Namespace).Get(ctx, s.Service, metav1.GetOptions{})
		if err != nil {
			return nil, fmt.Errorf("in namespace %s: %w", s.Namespace, err)
		}
		return []template{{kindService, &service.ObjectMeta, &service.Spec.Template, service.Status.LatestReadyRevisionName}}, nil
	}
	services, err := client.Services("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing Services: %w", err)
	}
	configurations, err := client.Configurations("").List(ctx, metav1.ListOptions{LabelSelector: "!" + serving.ServiceLabelKey})
	if err != nil {
		return nil, fmt.Errorf("listing Configurations: %w", err)
	}
	var all []template
	for i := range services.Items {
		s := &services.Items[i]
		all = append(all, template{kindService, &s.ObjectMeta, &s.Spec.Template, s.Status.LatestReadyRevisionName})
	}
	for i := range configurations.Items {
		c := &configurations.Items[i]
		all = append(all, template{kindConfiguration, &c.ObjectMeta, &c.Spec.Template, c.Status.LatestReadyRevisionName})
	}
	return c.lasting(ctx, all)
}

// lasting leaves out the templates of namespaces that are being deleted, where no Revision can be made.
func (c Cluster) lasting(ctx context.Context, templates []template) ([]template, error) {
	namespaces, err := c.Kube.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	going := map[string]bool{}
	for i := range namespaces.Items {
		going[namespaces.Items[i].Name] = namespaces.Items[i].DeletionTimestamp != nil
	}
	return slices.DeleteFunc(templates, func(t template) bool { return going[t.meta.Namespace] }), nil
}

// DefaultClass reads the class that a Revision gets if it names none.
func (c Cluster) DefaultClass(ctx context.Context, servingNamespace string) (string, error) {
	config, err := c.Kube.CoreV1().ConfigMaps(servingNamespace).Get(ctx, asconfig.ConfigName, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("reading Serving's settings in namespace %s: %w", servingNamespace, err)
	}
	if class := strings.TrimSpace(config.Data[DefaultClassKey]); class != "" {
		return class, nil
	}
	return autoscaling.KPA, nil
}
