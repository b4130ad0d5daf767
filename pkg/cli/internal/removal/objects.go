package removal

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/handover"
)

const ownLabel = "app.kubernetes.io/name=headroom"

// place is where objects of a kind are looked for.
type place uint8

const (
	inCluster place = iota
	inSystem
	inServing
)

// kind is a kind of object that Headroom's manifests, or its controller, make.
type kind struct {
	name, groupVersion, resource string
	place                        place
}

const (
	admissionAPI = "admissionregistration.k8s.io/v1"
	rbacAPI      = "rbac.authorization.k8s.io/v1"
)

var (
	webhooks = []kind{
		{"MutatingWebhookConfiguration", admissionAPI, "mutatingwebhookconfigurations", inCluster},
		{"ValidatingWebhookConfiguration", admissionAPI, "validatingwebhookconfigurations", inCluster},
	}
	ownDeployments = kind{"Deployment", "apps/v1", "deployments", inSystem}
	ownPods        = kind{"Pod", "v1", "pods", inSystem}
	relayParts     = []kind{
		{"Deployment", "apps/v1", "deployments", inServing},
		{"Service", "v1", "services", inServing},
		{"PodTemplate", "v1", "podtemplates", inServing},
		{"PodDisruptionBudget", "policy/v1", "poddisruptionbudgets", inServing},
		{"NetworkPolicy", "networking.k8s.io/v1", "networkpolicies", inServing},
	}
	definitions = kind{"CustomResourceDefinition", "apiextensions.k8s.io/v1", "customresourcedefinitions", inCluster}
	namespaces  = kind{"Namespace", "v1", "namespaces", inCluster}
	rights      = []kind{
		{"RoleBinding", rbacAPI, "rolebindings", inServing},
		{"Role", rbacAPI, "roles", inServing},
		{"ClusterRoleBinding", rbacAPI, "clusterrolebindings", inCluster},
		{"ClusterRole", rbacAPI, "clusterroles", inCluster},
	}
	rest = slices.Concat([]kind{namespaces, definitions}, rights, []kind{{"FlowSchema", "flowcontrol.apiserver.k8s.io/v1", "flowschemas", inCluster}})
)

// object is one that is Headroom's.
type object struct {
	client      dynamic.ResourceInterface
	name, title string
	going       bool
}

// find wants both our label and our kind of name, as an application may be called headroom too.
func (r *Remover) find(ctx context.Context, kinds ...kind) (found []object, err error) {
	group := "." + v1alpha1.SchemeGroupVersion.Group
	for _, k := range kinds {
		gv, _ := schema.ParseGroupVersion(k.groupVersion) // They are constants.
		namespace := [...]string{inCluster: "", inSystem: r.SystemNamespace, inServing: r.ServingNamespace}[k.place]
		client, options := r.Dynamic.Resource(gv.WithResource(k.resource)).Namespace(namespace), metav1.ListOptions{LabelSelector: cmp.Or(r.label, ownLabel)}
		if k == definitions || k == namespaces {
			options.LabelSelector = "" // They are generated without one, and Helm makes the namespace.
		}
		list, err := client.List(ctx, options)
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", k.resource, err)
		}
		for _, item := range list.Items {
			name := item.GetName()
			ours := strings.HasSuffix(name, group) || k != definitions && strings.HasPrefix(name, "headroom-")
			if k == namespaces {
				ours = name == r.SystemNamespace
			}
			if ours {
				title := k.name + " " + strings.TrimPrefix(namespace+"/"+name, "/")
				found = append(found, object{client, name, title, item.GetDeletionTimestamp() != nil})
			}
		}
	}
	return found, nil
}

// titles names our objects of some kinds.
func (r *Remover) titles(ctx context.Context, kinds ...kind) (titles []string, err error) {
	objects, err := r.find(ctx, kinds...)
	for _, o := range objects {
		titles = append(titles, o.title)
	}
	return titles, err
}

// deletion is a stage that deletes our objects of some kinds, and waits until they have gone.
func (r *Remover) deletion(title string, kinds ...kind) stage {
	find := func(ctx context.Context) ([]string, error) { return r.titles(ctx, kinds...) }
	return stage{title, find, func(ctx context.Context) error { return r.deleteAll(ctx, kinds...) }, false}
}

func (r *Remover) deleteAll(ctx context.Context, kinds ...kind) error {
	var left []object
	err := r.await(ctx, "deleted objects to go", func(ctx context.Context) (bool, error) {
		objects, err := r.find(ctx, kinds...)
		if err != nil {
			return false, err
		}
		left = objects
		for _, o := range slices.DeleteFunc(slices.Clone(left), func(o object) bool { return o.going }) {
			if err := o.client.Delete(ctx, o.name, metav1.DeleteOptions{}); handover.IgnoreNotFound(err) != nil {
				return false, fmt.Errorf("%s: %w", o.title, err)
			}
		}
		return len(left) == 0, nil
	})
	if wait.Interrupted(err) && len(left) > 0 {
		return fmt.Errorf("%s is still there: %w", left[0].title, err)
	}
	return err
}

// findOwnPods names the Deployments, or once those have gone, the pods that have not.
func (r *Remover) findOwnPods(ctx context.Context) ([]string, error) {
	if items, err := r.titles(ctx, ownDeployments); err != nil || len(items) > 0 {
		return items, err
	}
	return r.titles(ctx, ownPods)
}

func (r *Remover) stop(ctx context.Context) error {
	if err := r.deleteAll(ctx, ownDeployments); err != nil {
		return err
	}
	// A webhook that nothing calls may take its time to drain. A controller still writes.
	return r.await(ctx, "the controllers to stop", func(ctx context.Context) (bool, error) {
		pods, err := r.find(ctx, ownPods)
		return !slices.ContainsFunc(pods, func(o object) bool { return strings.HasPrefix(o.name, "headroom-controller-") }), err
	})
}

// losses names what users have written that goes with its definition.
func (r *Remover) losses(ctx context.Context) (notes []string, err error) {
	for _, resource := range []string{"scaleoverrides", "scalebudgets"} {
		list, err := r.Dynamic.Resource(v1alpha1.SchemeGroupVersion.WithResource(resource)).List(ctx, metav1.ListOptions{})
		if handover.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("listing %s: %w", resource, err)
		}
		if err == nil && len(list.Items) > 0 {
			notes = append(notes, fmt.Sprintf("All %[1]s (%[2]d) will be deleted. To keep a copy: kubectl get %[1]s -A -o yaml", resource, len(list.Items)))
		}
	}
	return notes, nil
}
