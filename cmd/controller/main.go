// The controller scales the Revisions of class headroom or, with MODE=observe, only shadows the others.
package main

import (
	"log"
	"os"

	"knative.dev/pkg/injection"
	"knative.dev/pkg/signals"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/autoscaler"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/boost"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/budget"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/inquiry"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/override"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/relay"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/telemetry"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
)

func main() {
	observing, err := wiring.Observing(os.Getenv(wiring.ModeEnv))
	if err != nil {
		log.Fatal(err)
	}
	var defaults map[string]string
	controllers := []shared.Constructor{
		telemetry.Measured(autoscaler.NewController),
		inquiry.NewController,
		boost.NewController,
		override.NewController,
		budget.NewController,
		relay.NewController,
	}
	if observing {
		defaults = map[string]string{annotation.ShadowKey: "true"}
		controllers = []shared.Constructor{telemetry.Measured(autoscaler.NewObserver), inquiry.NewController}
	}
	if err := reconciler.Run(telemetry.WithViews(signals.NewContext()), injection.ParseAndGetRESTConfigOrDie(), defaults, controllers...); err != nil {
		log.Fatal(err)
	}
}
