// The webhook refuses bad autoscaling settings, boosts the CPU of starting pods, and keeps the relay attached.
package main

import (
	"time"

	"go.uber.org/zap/zapcore"
	"knative.dev/pkg/injection/sharedmain"
	"knative.dev/pkg/logging"
	"knative.dev/pkg/signals"
	"knative.dev/pkg/webhook"
	"knative.dev/pkg/webhook/certificates"

	"github.com/headroom-autoscaler/headroom/pkg/admission"
)

func main() {
	ctx := webhook.WithOptions(signals.NewContext(), webhook.Options{
		ServiceName: "headroom-webhook",
		SecretName:  "headroom-webhook-certs",
		Port:        webhook.PortFromEnv(8443),
		GracePeriod: 5 * time.Second,
	})
	// Every write is idempotent and guarded by a resourceVersion, so the
	// replicas need no leader, and none waits for a lease to mend a certificate.
	ctx = sharedmain.WithHADisabled(ctx)
	// At level info the library logs every request in full.
	ctx = logging.WithConfig(ctx, &logging.Config{LoggingLevel: map[string]zapcore.Level{"webhook": zapcore.WarnLevel}})
	var shared admission.Shared
	sharedmain.MainWithContext(ctx, "webhook",
		certificates.NewController,
		shared.NewValidator,
		shared.NewBooster,
		admission.NewSelectorKeeper,
	)
}
