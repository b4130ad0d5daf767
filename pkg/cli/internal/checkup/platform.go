package checkup

import (
	"cmp"
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubeversion "k8s.io/apimachinery/pkg/util/version"
	netconfig "knative.dev/networking/pkg/config"
	pav1alpha1 "knative.dev/serving/pkg/apis/autoscaling/v1alpha1"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/version"
)

func (d *Doctor) versions(ctx context.Context) (Result, error) {
	server, err := d.Kube.Discovery().ServerVersion()
	if err != nil {
		return Result{}, err
	}
	var serving, controller string
	deployment, err := d.Kube.AppsV1().Deployments(d.ServingNamespace).Get(ctx, wiring.Autoscaler, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return d.noServing()
	} else if err == nil {
		serving = deployment.Labels[version.Label]
	}
	if c, err := d.controller(); err == nil {
		controller = c.Version
	}
	all := fmt.Sprintf("Kubernetes %s, Serving %s, controller %s, kn-headroom %s.",
		server.GitVersion, cmp.Or(serving, "unknown"), cmp.Or(controller, "unknown"), version.Get())
	if version.ServingTooOld(serving) {
		return found(Failed, all+" With a Serving this old, Headroom does not attach its relay, and applies no override to another class.",
			"Upgrade Serving to "+version.MinServing+" or later.")
	}
	theirs, err := kubeversion.ParseSemantic(controller)
	ours, err2 := kubeversion.ParseSemantic(version.Get())
	if err == nil && err2 == nil && (theirs.Major() != ours.Major() || theirs.Minor() != ours.Minor()) {
		return found(Warning, all, "Use the kn-headroom of the controller's release.")
	}
	return ok("%s", all)
}

// lacking is a failure if some Revision uses what is absent, and else a warning.
func (d *Doctor) lacking(finding, fix string, uses func(*pav1alpha1.PodAutoscaler, annotation.Defaults) bool) (Result, error) {
	written, _ := d.written() // The check of the defaults reports the error.
	users, _ := d.matching(func(pa *pav1alpha1.PodAutoscaler) bool { return uses(pa, written.of(pa.Namespace)) })
	if len(users) > 0 {
		return found(Failed, finding+" Needed by "+display.Some(users)+".", fix)
	}
	return found(Warning, finding, fix)
}

func (d *Doctor) resize(context.Context) (Result, error) {
	core, err := d.Kube.Discovery().ServerResourcesForGroupVersion("v1")
	if err != nil {
		return Result{}, err
	}
	if boost.CanResize(core) {
		return ok("Pods can be resized in place.")
	}
	return d.lacking("Pods cannot be resized in place, so startup-cpu-boost does nothing.", "Upgrade to Kubernetes 1.33 or later.",
		func(pa *pav1alpha1.PodAutoscaler, defaults annotation.Defaults) bool {
			wanted, _ := annotation.ResolveBoost(pa.Annotations, defaults)
			return wanted.IsSet()
		})
}

func (d *Doctor) metricsAPI(ctx context.Context) (Result, error) {
	pods := schema.GroupVersionResource{Group: "metrics.k8s.io", Version: "v1beta1", Resource: "pods"}
	_, err := d.Dynamic.Resource(pods).Namespace(d.Namespace).List(ctx, metav1.ListOptions{Limit: 1})
	if err == nil {
		return ok("The resource metrics API answers.")
	} else if apierrors.IsForbidden(err) {
		return Result{}, err
	}
	return d.lacking("The resource metrics API does not answer, so nothing scales on CPU or memory.", "Install or repair metrics-server, until 'kubectl top pods' works.",
		func(pa *pav1alpha1.PodAutoscaler, defaults annotation.Defaults) bool {
			cluster := annotation.DefaultCluster()
			cluster.Defaults = defaults
			settings := annotation.Resolve(pa, cluster, nil).Settings
			return pa.Class() == annotation.Class && len(settings.Poll(observe.MetricsAPI).Measures) > 0
		})
}

func (d *Doctor) meshMode(ctx context.Context) (Result, error) {
	configMap, err := d.Kube.CoreV1().ConfigMaps(d.ServingNamespace).Get(ctx, netconfig.ConfigMapName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return d.noServing()
	} else if err != nil {
		return Result{}, err
	}
	config, err := netconfig.NewConfigFromMap(configMap.Data)
	if err != nil {
		return found(Failed, "Serving cannot read config-network: "+err.Error(), "Correct that ConfigMap.")
	}
	addressable := config.MeshCompatibilityMode == netconfig.MeshCompatibilityModeDisabled || config.EnableMeshPodAddressability
	if !addressable && config.MeshCompatibilityMode == netconfig.MeshCompatibilityModeEnabled {
		return found(Warning, "With mesh-compatibility-mode enabled, the activator uses the cluster IP. Requests then queue on busy pods while spare ones idle.",
			"If your mesh allows it, set enable-mesh-pod-addressability in config-network.")
	}
	// In the default mode an activator falls back on the cluster IP for one Revision at a time, and seldom.
	crowded, err := d.matching(func(pa *pav1alpha1.PodAutoscaler) bool {
		return pa.Class() == annotation.Class && pa.Status.GetCondition(explain.SpreadCondition).IsFalse()
	})
	harm := "Requests of " + display.Some(crowded) + " wait in full pods while others have room. "
	restart := fmt.Sprintf("kubectl -n %s rollout restart deployment/activator", d.ServingNamespace)
	switch {
	case err != nil:
		return Result{}, err
	case len(crowded) > 0 && addressable:
		return found(Warning, harm+"An activator reads config-network only when it starts.", "If you have changed it since: "+restart)
	case len(crowded) > 0:
		return found(Warning, harm+"With mesh-compatibility-mode auto, an activator may use a Revision's cluster IP for good once its pods take over 300 ms to answer a readiness probe.",
			fmt.Sprintf(`With no service mesh: kubectl -n %s patch configmap config-network -p '{"data":{"mesh-compatibility-mode":"disabled"}}' && %s`, d.ServingNamespace, restart))
	case addressable:
		return ok("The activator addresses pods directly.")
	}
	return ok("With mesh-compatibility-mode auto, no Revision reports requests that wait beside a free pod.")
}
