// Package released checks that what any release stored still opens whole. Each folder of testdata is named for
// the commit whose code wrote it, and holds the formats that it changed. Name "next" at a release, and never edit a file.
package released

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/headroom-autoscaler/headroom/pkg/admission/boost"
	"github.com/headroom-autoscaler/headroom/pkg/apis/scaling/v1alpha1"
	"github.com/headroom-autoscaler/headroom/pkg/engine/record"
	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
	"github.com/headroom-autoscaler/headroom/pkg/relay/wiring"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/demand/goal"
	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe/wait"
	"github.com/headroom-autoscaler/headroom/pkg/settings/originals"
	"github.com/headroom-autoscaler/headroom/pkg/usage"
)

func sample(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".json")
	must(t, err)
	return string(text)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantKept fails if written has lost or changed a value of stored. It may have more, which an old reader ignores.
func wantKept(t *testing.T, stored, written string) {
	t.Helper()
	var before, after map[string]any
	must(t, json.Unmarshal([]byte(stored), &before))
	must(t, json.Unmarshal([]byte(written), &after))
	added := func(path cmp.Path) bool {
		entry, ok := path.Last().(cmp.MapIndex)
		if !ok {
			return false
		}
		old, _ := entry.Values()
		return !old.IsValid()
	}
	if diff := cmp.Diff(before, after, cmp.FilterPath(added, cmp.Ignore())); diff != "" {
		t.Errorf("read and written again (-stored +written):\n%s", diff)
	}
}

func TestRecords(t *testing.T) {
	clock := record.Clock{Now: time.Hour, Wall: time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)}
	for _, name := range []string{"ea514d0/record-delay", "ea514d0/record-velocity", "ea514d0/record-full", "next/record-prewarm"} {
		t.Run(name, func(t *testing.T) {
			read, err := record.Decode(sample(t, name), clock)
			must(t, err)
			wantKept(t, sample(t, name), record.Encode(&read, clock))
		})
	}
}

// A goal moves to the field "pursuit", where its rule is spelt out.
func TestRecordsWithAGoal(t *testing.T) {
	for name, rule := range map[string][2]string{
		"473a3b8/record-goal":        {`"strategy":27,"step":4.25`, `"rule":{"span":900,"margin":1.23,"trend":true,"holdsLong":true,"patient":true}`},
		"473a3b8/record-goal-asleep": {`"strategy":0,"step":1.5`, `"rule":{"pods":2.5}`},
	} {
		t.Run(name, func(t *testing.T) {
			read, err := record.Decode(sample(t, name), record.Clock{})
			must(t, err)
			migrated := strings.NewReplacer(`"goal"`, `"pursuit"`, rule[0], rule[1]).Replace(sample(t, name))
			wantKept(t, migrated, record.Encode(&read, record.Clock{}))
			if stored := read.Memory.Goal; goal.New(stored.Goal, *stored).Memory() != *stored {
				t.Errorf("an estimator does not take up %+v", stored)
			}
		})
	}
}

func TestResources(t *testing.T) {
	for name, resource := range map[string]metav1.Object{
		"ea514d0/override-cap":    &v1alpha1.ScaleOverride{},
		"ea514d0/override-window": &v1alpha1.ScaleOverride{},
		"ea514d0/budget":          &v1alpha1.ScaleBudget{},
		"473a3b8/override-except": &v1alpha1.ScaleOverride{},
		"473a3b8/budget":          &v1alpha1.ScaleBudget{},
		"473a3b8/inquiry":         &v1alpha1.ScaleInquiry{},
	} {
		t.Run(name, func(t *testing.T) {
			must(t, json.Unmarshal([]byte(sample(t, name)), resource))
			written, err := json.Marshal(resource)
			must(t, err)
			wantKept(t, sample(t, name), string(written))
		})
	}
}

func TestBoost(t *testing.T) {
	annotations := map[string]string{"scaling.headroom.dev/boost": sample(t, "ea514d0/boost")}
	state, err := boost.Read(&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Annotations: annotations}})
	must(t, err)
	wantKept(t, sample(t, "ea514d0/boost"), state.Encode())
}

// The figures of a period are stored by position, so what they mean is checked too.
func TestUsage(t *testing.T) {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := io.WriteString(w, sample(t, "next/usage"))
	must(t, errors.Join(err, w.Close()))
	archive, err := usage.DecodeArchive(packed.Bytes())
	must(t, err)
	h := archive.Histories[usage.Account{Service: "shop", Class: "headroom", Modelled: true}]
	got, _ := h.Between(0, h.End())
	want := usage.Totals{
		Pods: usage.Seconds{120, 60, 18, 36}, GPUs: usage.Seconds{240, 120, 36, 72}, Spent: 630, Slow: 21, Peak: 40.5,
		Wakes: usage.Wakes{Cold: 1, Avoided: 2, Wasted: 90}, Waits: wait.Totals{Requests: 700, Seconds: 35, Longest: 0.75},
	}
	copy(want.Waits.Buckets[:], []float64{600, 50, 30, 20})
	if diff := cmp.Diff(want, got.Totals); diff != "" {
		t.Errorf("read (-want +got):\n%s", diff)
	}

	written, err := archive.Encode()
	must(t, err)
	r, err := gzip.NewReader(bytes.NewReader(written))
	must(t, err)
	text, err := io.ReadAll(r)
	must(t, err)
	wantKept(t, sample(t, "next/usage"), string(text))
}

func TestOriginals(t *testing.T) {
	const maxScale = "autoscaling.knative.dev/max-scale"
	got := originals.Of(map[string]string{maxScale: "1", "autoscaling.knative.dev/headroom-originals": sample(t, "ea514d0/originals")})
	if diff := cmp.Diff(map[string]string{maxScale: "4"}, got); diff != "" {
		t.Errorf("annotations without the override (-want +got):\n%s", diff)
	}
}

// An attachment's moved and stranded are written again as the state that they stand for, so the whole record is compared.
func TestAttachments(t *testing.T) {
	nine := time.Date(2026, 12, 29, 9, 0, 0, 0, time.UTC)
	for name, want := range map[string]attachment.Record{
		"ea514d0/attachment": {State: attachment.Attached, Since: time.Date(2026, 12, 25, 21, 39, 25, 883711377, time.UTC), Path: attachment.Works},
		"473a3b8/attachment": {
			State: attachment.Attached, Since: nine, Path: attachment.Works, Keep: true,
			Symptoms:  map[attachment.Symptom]time.Time{"RelaysSilent": nine.Add(time.Hour)},
			Restarted: nine.Add(time.Minute), Restarts: 1, Outage: true,
		},
		"473a3b8/attachment-blocked": {
			State: attachment.Blocked, Path: attachment.Fails, Detached: nine, Futile: 1, Reverts: 2, RetryAt: nine.Add(time.Hour),
		},
	} {
		t.Run(name, func(t *testing.T) {
			read := wiring.DecodeRecord(sample(t, name))
			if diff := cmp.Diff(want, read); diff != "" {
				t.Errorf("read (-want +got):\n%s", diff)
			}
			written, err := wiring.EncodeRecord(read)
			must(t, err)
			if diff := cmp.Diff(want, wiring.DecodeRecord(written)); diff != "" {
				t.Errorf("written and read again (-want +got):\n%s", diff)
			}
		})
	}
}
