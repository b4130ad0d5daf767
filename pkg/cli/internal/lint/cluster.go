package lint

import (
	corev1 "k8s.io/api/core/v1"
	asconfig "knative.dev/serving/pkg/autoscaler/config"
	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// IsClusterSettings reports whether an object is Serving's config-autoscaler.
func IsClusterSettings(o manifest.Object) bool {
	return o.Kind == "ConfigMap" && o.Name == asconfig.ConfigName
}

// ClusterSettings reads config-autoscaler as Serving does. An error is a *manifest.Error.
func ClusterSettings(o manifest.Object) (*autoscalerconfig.Config, error) {
	var settings corev1.ConfigMap
	if err := o.Decode(&settings); err != nil {
		return nil, err
	}
	config, err := asconfig.NewConfigFromMap(settings.Data)
	if err != nil {
		return nil, &manifest.Error{Position: o.Position("data"), Message: err.Error()}
	}
	return config, nil
}

func (l *linter) readCluster(objects []manifest.Object) {
	// Without the cluster's settings, assume those that refuse least.
	l.cluster = annotation.DefaultCluster()
	l.cluster.Autoscaler.AllowZeroInitialScale = true

	for _, l.object = range objects {
		if !IsClusterSettings(l.object) {
			continue
		}
		if config, err := ClusterSettings(l.object); err != nil {
			l.fault(err)
		} else {
			l.cluster.Autoscaler = config
		}
	}
}
