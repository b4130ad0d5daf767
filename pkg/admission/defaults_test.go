package admission

import (
	"fmt"
	"strings"
	"testing"

	"knative.dev/serving/pkg/autoscaler/config/autoscalerconfig"

	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

func noDefaults(string) annotation.Defaults { return annotation.Defaults{} }

func stockAutoscaler() *autoscalerconfig.Config { return annotation.DefaultCluster().Autoscaler }

func TestABadDefaultIsRefusedOnlyWhenItComes(t *testing.T) {
	forms := map[string]string{
		"Namespace": `{"metadata": {"annotations": {"owner": "us", "autoscaling.knative.dev/%s": %q}}}`,
		"ConfigMap": `{"data": {"_example": "text", "%s": %q}}`,
	}
	for kind, form := range forms {
		write := func(pair string) string {
			key, value, _ := strings.Cut(pair, "=")
			if pair == "" {
				return ""
			}
			return fmt.Sprintf(form, key, value)
		}
		for _, c := range []struct {
			before, after  string
			refused, warns bool
		}{
			{"", "scale-buffer=2", false, false},
			{"scale-buffer=2", "scale-buffer=two", true, false},
			{"", "class=headroom", true, false},
			{"scale-buffer=two", "scale-buffer=two", false, true},
			{"", "scale-bufer=2", false, true},
		} {
			req := request(kind, write(c.before), write(c.after))
			req.Kind.Group = ""
			got := validator{autoscaler: stockAutoscaler, defaults: noDefaults}.admit(t.Context(), req)
			if got.Allowed == c.refused || (len(got.Warnings) > 0) != c.warns {
				t.Errorf("%s %+v: %v, with warnings %q", kind, c, got.Result, got.Warnings)
			}
		}
	}
}

func TestABadDefaultRefusesNoService(t *testing.T) {
	v := validator{autoscaler: stockAutoscaler, defaults: func(string) annotation.Defaults {
		return annotation.Defaults{Namespace: map[string]string{annotation.Prefix + "max-scale": "ten", annotation.Prefix + "scale-buffer": "1"}}
	}}
	got := v.admit(t.Context(), request("Service", "", object("Service", "", "class=headroom scale-buffer-idle-timeout=5m")))
	if !got.Allowed || len(got.Warnings) > 0 {
		t.Errorf("%v, with warnings %q", got.Result, got.Warnings)
	}
}
