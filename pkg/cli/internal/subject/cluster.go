package subject

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"knative.dev/serving/pkg/deployment"

	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/lint"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
)

func isDeploymentSettings(o manifest.Object) bool {
	return o.Kind == "ConfigMap" && o.Name == deployment.ConfigName
}

// ClusterSettings is the defaults, and those of Serving's ConfigMaps, that were read with the Service.
func (s *Subject) ClusterSettings() []manifest.Object {
	return slices.DeleteFunc(slices.Clone(s.objects), func(o manifest.Object) bool {
		return !lint.IsClusterSettings(o) && !isDeploymentSettings(o) && !lint.HasDefaults(o) && o.Kind != "Namespace"
	})
}

// readCluster takes in config-autoscaler, and config-deployment's progress deadline.
func (s *Subject) readCluster() (err error) {
	for _, o := range s.ClusterSettings() {
		if isDeploymentSettings(o) {
			err = s.readDeployment(o)
		} else if lint.IsClusterSettings(o) {
			s.Cluster.Autoscaler, err = lint.ClusterSettings(o)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const alwaysSchedulableKey = "pod-is-always-schedulable"

// readDeployment does without Serving's parser, which refuses a ConfigMap that names no queue-proxy image.
func (s *Subject) readDeployment(o manifest.Object) error {
	var settings corev1.ConfigMap
	if err := o.Decode(&settings); err != nil {
		return err
	}
	if text, set := settings.Data[alwaysSchedulableKey]; set {
		always, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("%s: %s %q: use true or false", o.Position("data"), alwaysSchedulableKey, text)
		}
		s.Cluster.AlwaysSchedulable = always
	}
	text := cmp.Or(settings.Data[deployment.ProgressDeadlineKey], settings.Data["progressDeadline"])
	if text == "" {
		return nil
	}
	deadline, err := time.ParseDuration(text)
	if err != nil || deadline <= 0 {
		return fmt.Errorf("%s: %s %q: use a time such as 600s", o.Position("data"), deployment.ProgressDeadlineKey, text)
	}
	s.Cluster.ProgressDeadline = deadline
	return nil
}
