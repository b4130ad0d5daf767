package handover

import (
	"errors"
	"fmt"
	"strconv"

	"knative.dev/serving/pkg/apis/autoscaling"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

// memoryToExtra turns the HPA class's metric memory, whose target is whole mebibytes a pod, into an extra measure.
func (t *translation) memoryToExtra() error {
	target, err := strconv.ParseFloat(t.have[autoscaling.TargetAnnotationKey], 64)
	if err != nil {
		return errors.New("the metric memory has no target. Set " + autoscaling.TargetAnnotationKey + ", in mebibytes")
	}
	measures := fmt.Sprintf("memory=%dMi", int64(target))
	if others := t.have[annotation.ExtraMetricsKey]; others != "" {
		measures += ", " + others
	}
	t.set(annotation.ExtraMetricsKey, measures)
	t.set(autoscaling.MetricAnnotationKey, autoscaling.Concurrency)
	t.remove(autoscaling.TargetAnnotationKey)
	t.notes = append(t.notes, "Memory becomes an extra measure, without the queue-proxy's share. Concurrency adds pods too, at the default target.")
	return nil
}
