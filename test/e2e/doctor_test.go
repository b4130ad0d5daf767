//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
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

// It is serial because doctor looks at the whole cluster, where other tests break things on purpose.
func TestDoctorNamesANamespaceFullOfInquiries(t *testing.T) {
	r := rig.NewSerial(t)
	r.Service("shop").Set("min-scale", "1").Create()
	inquiries := r.Scaling.ScaleInquiries(r.Namespace)
	forAll := func(do func(name string) error) {
		var group errgroup.Group
		group.SetLimit(8)
		for i := range 200 {
			group.Go(func() error { return do(fmt.Sprint("stuck-", i)) })
		}
		r.Must(group.Wait())
	}
	// The namespace could not be deleted otherwise.
	t.Cleanup(func() {
		forAll(func(name string) error {
			_, err := inquiries.Patch(r.Ctx, name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{})
			if apierrors.IsNotFound(err) {
				return nil
			}
			return err
		})
	})
	forAll(func(name string) error {
		stuck := &v1alpha1.ScaleInquiry{ObjectMeta: metav1.ObjectMeta{Name: name, Finalizers: []string{"example.com/hold"}}}
		_, err := inquiries.Create(r.Ctx, stuck, metav1.CreateOptions{})
		return err
	})

	for command, want := range map[string]string{
		"doctor":  `(?m)^warning +scraping .*could not be asked in namespace ` + r.Namespace,
		"list -A": "No live figures in namespace " + r.Namespace,
	} {
		r.Eventually(command+" names the namespace, and passes", func() error {
			out, err := r.CLI(strings.Fields(command)...).CombinedOutput()
			if err != nil {
				return fmt.Errorf("%w: %s", err, out)
			}
			return matchesAll(string(out), want)
		})
	}
	waitDiagnosis(r, map[string]string{"scraping": "warning"})
}
