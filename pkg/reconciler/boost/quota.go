package boost

import (
	"regexp"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/tools/cache"

	"github.com/headroom-autoscaler/headroom/pkg/reconciler/cache/workload"
)

const byShortNamespace = "shortOfCPUQuota"

// quotaIndex files under its namespace each Deployment that is short of CPU
// quota, so that a pod's reconcile does not look through all the others.
var quotaIndex = cache.Indexers{byShortNamespace: func(obj any) ([]string, error) {
	if d, ok := obj.(*appsv1.Deployment); ok && shortOfCPUQuota(d) {
		return []string{d.Namespace}, nil
	}
	return nil, nil
}}

func (r *reconciler) quotaRanShort(namespace string) bool {
	short, _ := r.deployments.ByIndex(byShortNamespace, namespace) // It fails only for an unknown index.
	return len(short) > 0
}

// A quota's refusal lists only the resources that ran out.
var cpuInRefusal = regexp.MustCompile(`[ ,.]cpu=`)

func shortOfCPUQuota(d *appsv1.Deployment) bool {
	block := workload.Count(d, nil).Block
	return block.Reason == workload.QuotaExceeded && cpuInRefusal.MatchString(block.Detail)
}
