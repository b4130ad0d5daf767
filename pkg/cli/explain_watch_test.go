package cli

import (
	"context"
	"encoding/json"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/cli/internal/inquire"
	scalingclient "github.com/headroom-autoscaler/headroom/pkg/client/clientset/versioned/typed/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
)

// changingController answers each inquiry with the next count, and fails for -1.
type changingController struct {
	scalingclient.ScaleInquiryInterface
	counts []int32
	done   context.CancelFunc
}

func (c *changingController) ScaleInquiries(string) scalingclient.ScaleInquiryInterface { return c }

func (*changingController) Delete(context.Context, string, metav1.DeleteOptions) error { return nil }

func (c *changingController) Create(_ context.Context, q *v1alpha1.ScaleInquiry, _ metav1.CreateOptions) (*v1alpha1.ScaleInquiry, error) {
	if len(c.counts) == 0 {
		c.done()
		return nil, context.Canceled
	}
	count := c.counts[0]
	if c.counts = c.counts[1:]; count < 0 {
		return nil, os.ErrDeadlineExceeded
	}
	jitter := float64(len(c.counts)) / 100
	raw, err := json.Marshal(explain.Answer{Time: time.Now(), Revisions: []explain.Revision{{
		Name: "shop", Mode: explain.Live, Rule: "Demand", Decision: &explain.Decision{Desired: count, Load: 4 + jitter, DataAgeSeconds: jitter},
	}}})
	q.Status = v1alpha1.ScaleInquiryStatus{Phase: explain.Answered, Answer: &runtime.RawExtension{Raw: raw}}
	return q, err
}

func TestWatchPrintsChangesAndOutlastsErrors(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, interrupt := context.WithCancel(t.Context())
		controller := &changingController{counts: []int32{2, 2, 2, -1, -1, 2, 5, 5}, done: interrupt}
		e := explainer{name: "shop", inquirer: &inquire.Client{Inquiries: controller, Timeout: time.Second}}
		var out strings.Builder
		if err := e.watch(ctx, &out, &out); err != nil {
			t.Fatal(err)
		}
		var got []string
		for line := range strings.Lines(out.String()) {
			if line[0] != ' ' && line[0] != '-' {
				got = append(got, line)
			}
		}
		want := []string{"shop: 2 pods, decided by demand\n", "Warning: i/o timeout\n", "shop: 5 pods, decided by demand\n"}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	})
}
