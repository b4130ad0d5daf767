package inquiry

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

// maxRows keeps a page of usage within maxAnswerBytes. A step counts as a row, and a page ends with the Service that takes it there.
const maxRows = 300

func windowOf(spec *v1alpha1.ScaleInquirySpec) metering.Window {
	seconds := func(n int32) time.Duration { return time.Duration(n) * time.Second }
	return metering.Window{Since: cmp.Or(seconds(spec.SinceSeconds), usage.Retention), Until: seconds(spec.UntilSeconds), Step: seconds(spec.StepSeconds)}
}

// usage returns a page of Services' usage, and the last Service of it if more follow.
func (a *answerer) usage(q *v1alpha1.ScaleInquiry) (_ *usage.Report, more string) {
	named, unused := a.asked(q)
	wanted := func(service string) bool { return service > q.Spec.After && (q.Spec.Service == "" || named[service]) }
	report := a.fleet.Usage.Report(q.Namespace, windowOf(&q.Spec), wanted)
	for i := range report.Rows {
		delete(unused, report.Rows[i].Account)
	}
	for account := range unused {
		if wanted(account.Service) {
			report.Rows = append(report.Rows, usage.Row{Account: account})
		}
	}
	slices.SortFunc(report.Rows, compareRows)
	for i, size := 0, 0; i < len(report.Rows); i++ {
		if size >= maxRows && report.Rows[i].Service != report.Rows[i-1].Service {
			report.Rows, more = report.Rows[:i], report.Rows[i-1].Service
			break
		}
		size += 1 + len(report.Rows[i].Steps)
	}
	return &report, more
}

// asked returns the Services that an inquiry names, and the accounts that they have now, used or not.
func (a *answerer) asked(q *v1alpha1.ScaleInquiry) (named map[string]bool, accounts map[usage.Account]bool) {
	named, accounts = map[string]bool{q.Spec.Service: true}, map[usage.Account]bool{}
	pas, _ := a.pas.PodAutoscalers(q.Namespace).List(labels.Everything()) // Listing a cache cannot fail.
	for _, pa := range pas {
		if !explain.Asks(q.Spec.Service, pa) {
			continue
		}
		service, mode := metering.ServiceOf(pa), a.fleet.Mode(pa)
		named[service] = true
		if mode != explain.Other {
			accounts[usage.Account{Service: service, Class: pa.Class()}] = true
		}
		if mode == explain.Shadow {
			accounts[usage.Account{Service: service, Class: annotation.Class, Modelled: true}] = true
		}
	}
	return named, accounts
}

// compareRows puts a Service's model after what it really used.
func compareRows(a, b usage.Row) int {
	switch {
	case a.Service != b.Service || a.Modelled == b.Modelled:
		return cmp.Or(cmp.Compare(a.Service, b.Service), cmp.Compare(a.Class, b.Class))
	case a.Modelled:
		return 1
	}
	return -1
}
