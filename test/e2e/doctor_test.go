//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-autoscaler/headroom/test/helpers/rig"
)

// waitDiagnosis waits until doctor finds each check ok, but for those in want.
func waitDiagnosis(r *rig.Rig, want map[string]string, flags ...string) {
	r.T.Helper()
	r.Eventually(fmt.Sprint("doctor finds ", want), func() error {
		output, exit := r.CLI(append([]string{"doctor", "-n", r.Namespace, "-o", "json"}, flags...)...).Output()
		var report struct {
			Checks []struct{ Check, Status string }
		}
		if err := json.Unmarshal(output, &report); err != nil {
			return fmt.Errorf("%w, after %w", err, exit)
		}
		got, failed := map[string]string{}, false
		for _, c := range report.Checks {
			if failed = failed || c.Status == "failed"; c.Status != "ok" {
				got[c.Check] = c.Status
			}
		}
		if !cmp.Equal(want, got) || failed != (exit != nil) {
			return fmt.Errorf("exit %v, with %s", exit, output) //nolint:errorlint // It may be nil.
		}
		return nil
	})
}

func TestDoctorFindsWhatIsWrong(t *testing.T) {
	r := rig.New(t)
	r.Service("shop").Set("min-scale", "1").Create()
	waitDiagnosis(r, map[string]string{})
	operate(r, "doctor -n "+r.Namespace, "1 of 1 pods answered")

	r.Grant("dev", "edit")
	waitDiagnosis(r, map[string]string{"relay": "skipped", "mesh-mode": "skipped", "webhooks": "skipped"}, "--as", "dev")

	typo := r.Service("typo").Set("class", "headrom").Submit()
	waitDiagnosis(r, map[string]string{"classes": "failed"})
	operate(r, "migrate typo --to headroom -n "+r.Namespace)
	typo.Get("")
	waitDiagnosis(r, map[string]string{})
}
