package inquiry

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/explain"
	"github.com/headroom-autoscaler/headroom/pkg/reconciler/shared/metering"
	"github.com/headroom-autoscaler/headroom/pkg/settings/annotation"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

// maxRows keeps a page of usage within maxAnswerBytes. A page ends with the Service that takes it there.
const maxRows = 300

// usage returns a page of Services' usage, and the last Service of it if more follow.
func (a *answerer) usage(q *v1alpha1.ScaleInquiry) (report *usage.Report, more string) {
	all := a.fleet.Usage.Report(q.Namespace, cmp.Or(time.Duration(q.Spec.SinceSeconds)*time.Second, usage.Retention))
	rows := a.asked(q, all.Rows)
	rows = slices.DeleteFunc(rows, func(row usage.Row) bool { return row.Service <= q.Spec.After })
	slices.SortFunc(rows, compareRows)
	for i := maxRows; i < len(rows); i++ {
		if rows[i].Service != rows[i-1].Service {
			return &usage.Report{From: all.From, Rows: rows[:i]}, rows[i-1].Service
		}
	}
	return &usage.Report{From: all.From, Rows: rows}, ""
}

// asked keeps the rows that an inquiry is about, and adds an empty one for each autoscaler of theirs that used nothing.
func (a *answerer) asked(q *v1alpha1.ScaleInquiry, counted []usage.Row) []usage.Row {
	named, unused := map[string]bool{q.Spec.Service: true}, map[usage.Row]bool{}
	pas, _ := a.pas.PodAutoscalers(q.Namespace).List(labels.Everything()) // Listing a cache cannot fail.
	for _, pa := range pas {
		if !explain.Asks(q.Spec.Service, pa) {
			continue
		}
		service, mode := metering.ServiceOf(pa), explain.ModeOf(pa)
		named[service] = true
		if mode != explain.Other {
			unused[usage.Row{Service: service, Class: pa.Class()}] = true
		}
		if mode == explain.Shadow {
			unused[usage.Row{Service: service, Class: annotation.Class, Modelled: true}] = true
		}
	}
	rows := []usage.Row{}
	for _, row := range counted {
		if q.Spec.Service == "" || named[row.Service] {
			rows = append(rows, row)
			delete(unused, usage.Row{Service: row.Service, Class: row.Class, Modelled: row.Modelled})
		}
	}
	return slices.AppendSeq(rows, maps.Keys(unused))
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
