package handover

import (
	"context"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// NoteDefaults adds to a Plan for the KPA which defaults its Revisions will lose, as far as the user may read them.
func (c Cluster) NoteDefaults(ctx context.Context, p *Plan) {
	if p.To != autoscaling.KPA || len(p.Revisions) == 0 {
		return
	}
	cluster := annotation.DefaultCluster()
	if config, err := c.Kube.CoreV1().ConfigMaps(wiring.SystemNamespace).Get(ctx, annotation.DefaultsConfigName, metav1.GetOptions{}); err == nil {
		cluster.Defaults.Cluster = annotation.ClusterDefaults(config.Data)
	}
	var seen []string
	for _, e := range p.Revisions {
		if slices.Contains(seen, e.Namespace) {
			continue
		}
		seen, cluster.Defaults.Namespace = append(seen, e.Namespace), nil
		if n, err := c.Kube.CoreV1().Namespaces().Get(ctx, e.Namespace, metav1.GetOptions{}); err == nil {
			cluster.Defaults.Namespace = n.Annotations
		}
		var lost []string
		for _, d := range annotation.Resolve(annotation.NewPodAutoscaler(nil, 1), cluster, nil).Inherited {
			if !annotation.AnyClass(d.Key) {
				lost = append(lost, d.Key)
			}
		}
		if len(lost) > 0 {
			p.note("Namespace "+e.Namespace, "The KPA reads no defaults, so these will no longer apply: "+strings.Join(lost, ", ")+".")
		}
	}
}
