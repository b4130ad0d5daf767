package tune

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"knative.dev/serving/pkg/apis/autoscaling"
	"knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/sim"
	"github.com/headroom-autoscaler/headroom/pkg/sim/kpa"
	"github.com/headroom-autoscaler/headroom/pkg/sim/trace"
)

// Class is the value of the class annotation.
type Class string

// The classes that can be tuned.
const (
	Headroom Class = annotation.Class
	KPA      Class = autoscaling.KPA
)

// Service is what is being tuned. The annotations that are not searched stay as they are.
type Service struct {
	PA      *v1alpha1.PodAutoscaler
	Cluster annotation.Cluster
}

// Autoscaler returns a new autoscaler of a class for the Service.
func (s Service) Autoscaler(class Class) sim.Autoscaler {
	if class == KPA {
		return kpa.New(s.PA, s.Cluster.Autoscaler)
	}
	return &sim.Headroom{Settings: annotation.Resolve(s.PA, s.Cluster, nil).Settings}
}

// Setting is one annotation, its key without the prefix. An empty Value leaves it out.
type Setting struct{ Key, Value string }

// with returns the Service with settings in place of any spelling of their keys.
func (s Service) with(settings []Setting) Service {
	s.PA = s.PA.DeepCopy()
	if s.PA.Annotations == nil {
		s.PA.Annotations = map[string]string{}
	}
	for _, setting := range settings {
		maps.DeleteFunc(s.PA.Annotations, func(key, _ string) bool { return annotation.SameKey(key, annotation.Prefix+setting.Key) })
		if setting.Value != "" {
			s.PA.Annotations[annotation.Prefix+setting.Key] = setting.Value
		}
	}
	return s
}

const keyMinScale, keyScaleDownDelay, keyUtilization = "min-scale", "scale-down-delay", "target-utilization-percentage"

// axis is one annotation and the values to try, in order.
type axis struct {
	key    string
	values []string
	// usual is the position of Serving's default.
	usual int
}

func newAxis(key, usual string, values ...string) axis {
	return axis{key: key, values: values, usual: slices.Index(values, usual)}
}

// maxAxes is the most annotations that are searched at once.
const maxAxes = 9

// point is a position on each axis.
type point [maxAxes]int

// axes returns what to search. max-scale is never among them: it is a limit
// that the user sets, and one fitted to a trace would fail on a busier day.
func axes(class Class, s Service, scenario *sim.Scenario) []axis {
	settings := annotation.Resolve(s.PA, s.Cluster, nil).Settings
	most := int(math.Ceil(float64(peakLoad(scenario.Requests)) / min(settings.Sizing.Capacity, scenario.App.Full())))
	if ceiling := int(settings.Policy.Ceiling().Pods); ceiling < most {
		most = ceiling
	}
	// Serving refuses a min-scale above activation-scale.
	mostMin := most
	if activation := int(settings.Policy.Activation); activation > 0 {
		mostMin = min(most, activation)
	}
	var percents []string
	for p := 10; p <= 100; p += 5 {
		percents = append(percents, strconv.Itoa(p))
	}
	shared := []axis{
		newAxis(keyUtilization, "70", percents...),
		newAxis("window", "60s", "6s", "10s", "15s", "20s", "30s", "45s", "60s", "90s", "2m", "3m", "5m", "10m", "20m", "1h"),
		newAxis(keyScaleDownDelay, "", "", "10s", "20s", "30s", "45s", "60s", "90s", "2m", "3m", "4m", "5m", "10m", "20m", "1h"),
		newAxis(keyMinScale, "", ladder(mostMin, 1.04, "%d")...),
	}
	if class == KPA {
		return append(shared, newAxis("panic-threshold-percentage", "", "110", "125", "150", "", "300", "500", "750", "1000"))
	}
	if settings.Sizing.Goal.IsSet() {
		// It would overrule most of what is searched, so it is tried by itself.
		shared = append(shared, newAxis(annotation.GoalKey(settings.Sizing.Goal), "", ""))
	}
	velocities := ladder(most, 1.4, "%d/10s")[1:]
	slices.Reverse(velocities)
	return append(shared,
		newAxis("scale-buffer", "", ladder(most, 1.2, "%d")...),
		newAxis("scale-up-delay", "", "", "1s", "2s", "3s", "5s", "8s", "12s", "20s", "30s", "45s", "60s", "2m", "5m"),
		newAxis("scale-up-velocity", "", append([]string{""}, velocities...)...),
	)
}

// ladder is no value, and then counts from 1 to most that grow by a factor.
func ladder(most int, factor float64, format string) []string {
	values := []string{""}
	for n := 1; n <= most; n = max(n+1, min(most, int(float64(n)*factor))) {
		values = append(values, fmt.Sprintf(format, n))
	}
	return values
}

// peakLoad is the most requests that would be in flight if none waited.
func peakLoad(requests []trace.Request) int {
	ends := make([]time.Duration, len(requests))
	for i, r := range requests {
		ends[i] = r.Arrival + r.Duration
	}
	slices.Sort(ends)
	peak, ended := 1, 0
	for i, r := range requests {
		for ended < i && ends[ended] <= r.Arrival {
			ended++
		}
		peak = max(peak, i+1-ended)
	}
	return peak
}
