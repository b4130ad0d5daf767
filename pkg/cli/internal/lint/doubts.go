package lint

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/manifest"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/settings/override"
)

// notGauge matches the names that convention gives to counters and histograms. Many a gauge ends in a bare _count or _seconds.
var notGauge = regexp.MustCompile(`_(total|bucket|sum)$|(seconds|duration|latency|bytes|tokens)_count$|(latency|duration|time_to_|time_per_|_time).*_?seconds$`)

// doubtGauges goes by names, since only a running pod tells a metric's type.
func (l *linter) doubtGauges(annotations map[string]string, at manifest.Position) {
	for _, m := range annotation.Resolve(annotation.NewPodAutoscaler(annotations, 0), annotation.DefaultCluster(), nil).Settings.Sizing.Extra {
		if name, _, _ := strings.Cut(m.Name, "{"); notGauge.MatchString(name) {
			l.add(at, Warning, fmt.Sprintf("%s: %s is named like a counter or a histogram, which is no gauge and cannot be scaled on. "+
				"Use a gauge, such as the length of a queue", annotation.ExtraMetricsKey, display.Bare(name)))
		}
	}
}

var spacedList = regexp.MustCompile(`\s*([,–-])\s*`)

// reviewOverride adds a warning for a schedule that is often meant as "the first Monday".
func reviewOverride(o *v1alpha1.ScaleOverride, now time.Time) (field.ErrorList, []string) {
	errs, warnings := override.Review(o, now)
	if errs != nil || o.Spec.Window == nil {
		return errs, warnings
	}
	every := func(days string) bool { return days == "*" || days == "?" || days == "*/1" }
	if fields := strings.Fields(spacedList.ReplaceAllString(o.Spec.Window.Cron, "$1")); len(fields) == 5 && !every(fields[2]) && !every(fields[4]) {
		warnings = append(warnings, fmt.Sprintf(`spec.window.cron opens on the days %s of a month, or on %s: cron joins its two day fields by "or". `+
			"Unless that is meant, write * for one of them", display.Bare(fields[2]), display.Bare(fields[4])))
	}
	return nil, warnings
}
