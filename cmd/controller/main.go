// The controller scales the Revisions of class headroom.
package main

import (
	"log"

	"knative.dev/pkg/injection"
	"knative.dev/pkg/signals"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/autoscaler"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/boost"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/budget"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/inquiry"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/override"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/relay"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/telemetry"
)

func main() {
	err := reconciler.Run(telemetry.WithViews(signals.NewContext()), injection.ParseAndGetRESTConfigOrDie(),
		telemetry.Measured(autoscaler.NewController),
		inquiry.NewController,
		boost.NewController,
		override.NewController,
		budget.NewController,
		relay.NewController,
	)
	if err != nil {
		log.Fatal(err)
	}
}
