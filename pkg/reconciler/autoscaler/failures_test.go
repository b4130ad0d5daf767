package autoscaler

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/headroom-autoscaler/headroom/pkg/engine"
	"github.com/headroom-autoscaler/headroom/pkg/scaler"
)

func TestARefusalIsToldFromAnOutage(t *testing.T) {
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "deployments"}, "shop", errors.New("no"))
	for err, want := range map[error]bool{
		forbidden:                             true,
		fmt.Errorf("creating: %w", forbidden): true,
		apierrors.NewBadRequest("a webhook denied it"):                   true,
		apierrors.NewInternalError(errors.New("failed calling webhook")): true,
		apierrors.NewTooManyRequests("later", 1):                         false,
		apierrors.NewServiceUnavailable("starting"):                      false,
		apierrors.NewTimeoutError("slow", 1):                             false,
		context.DeadlineExceeded:                                         false,
	} {
		if got := refused(err); got != want {
			t.Errorf("%v: refused is %t, want %t", err, got, want)
		}
	}
}

func TestASleeperThatGetsNoPrecautionaryPodSaysSo(t *testing.T) {
	out := &outcome{Status: engine.Status{Gap: scaler.Unheard}}
	out.resolved.Settings.SleepUnheard = true
	if e := explainLoad(out); e.ok || !strings.Contains(e.message, "may not wake") {
		t.Errorf("LoadKnown is %+v", e)
	}
}
