package checkup

import (
	"context"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// writtenDefaults are those that the user may read.
type writtenDefaults struct {
	cluster    map[string]string
	namespaces map[string]map[string]string
}

func (w writtenDefaults) of(namespace string) annotation.Defaults {
	return annotation.Defaults{Cluster: w.cluster, Namespace: w.namespaces[namespace]}
}

// readDefaults returns what it could read, even with an error.
func (d *Doctor) readDefaults(ctx context.Context) (writtenDefaults, error) {
	w := writtenDefaults{namespaces: map[string]map[string]string{}}
	config, err := d.Kube.CoreV1().ConfigMaps(d.SystemNamespace).Get(ctx, annotation.DefaultsConfigName, metav1.GetOptions{})
	if err == nil {
		w.cluster = annotation.ClusterDefaults(config.Data)
	} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return w, err
	}
	namespaces, err := d.namespaces(ctx)
	for i := range namespaces {
		w.namespaces[namespaces[i].Name] = annotation.NamespaceDefaults(namespaces[i].Annotations)
	}
	return w, err
}

// defaults finds the bad ones, which the webhook lets through while it is down or not installed.
func (d *Doctor) defaults(context.Context) (Result, error) {
	written, err := d.written()
	if err != nil {
		return Result{}, err
	}
	var findings []string
	review := func(where string, defaults map[string]string) {
		for _, p := range annotation.ReviewDefaults(defaults) {
			findings = append(findings, fmt.Sprintf("In %s, %s.", where, p.Message))
		}
	}
	review("ConfigMap "+d.SystemNamespace+"/"+annotation.DefaultsConfigName, written.cluster)
	for _, name := range slices.Sorted(maps.Keys(written.namespaces)) {
		review("Namespace "+name, written.namespaces[name])
	}
	if len(findings) == 0 {
		return ok("The defaults that you may read are valid.")
	}
	if len(findings) > 1 {
		findings[0] += fmt.Sprintf(" There are %d more.", len(findings)-1)
	}
	return found(Warning, findings[0], "Correct or remove it. Until then a Revision keeps the last good value, or else does without.")
}

func (d *Doctor) namespaces(ctx context.Context) ([]corev1.Namespace, error) {
	if d.AllNamespaces {
		if list, err := d.Kube.CoreV1().Namespaces().List(ctx, metav1.ListOptions{}); err == nil {
			return list.Items, nil
		}
	}
	own, err := d.Kube.CoreV1().Namespaces().Get(ctx, d.Namespace, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil // Another check says so.
	} else if err != nil {
		return nil, err
	}
	return []corev1.Namespace{*own}, nil
}
