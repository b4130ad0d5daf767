package checkup

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// defaults finds the bad ones, which the webhook lets through while it is down or not installed.
func (d *Doctor) defaults(ctx context.Context) (Result, error) {
	namespaces, err := d.namespaces(ctx)
	if err != nil {
		return Result{}, err
	}
	var findings []string
	review := func(where string, written map[string]string) {
		for _, p := range annotation.ReviewDefaults(written) {
			findings = append(findings, fmt.Sprintf("In %s, %s.", where, p.Message))
		}
	}
	config, err := d.Kube.CoreV1().ConfigMaps(d.SystemNamespace).Get(ctx, annotation.DefaultsConfigName, metav1.GetOptions{})
	if err == nil {
		review("ConfigMap "+d.SystemNamespace+"/"+config.Name, annotation.ClusterDefaults(config.Data))
	} else if !apierrors.IsNotFound(err) && !apierrors.IsForbidden(err) {
		return Result{}, err
	}
	for i := range namespaces {
		review("Namespace "+namespaces[i].Name, annotation.NamespaceDefaults(namespaces[i].Annotations))
	}
	if len(findings) == 0 {
		return ok("No default that you may read is bad.")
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
