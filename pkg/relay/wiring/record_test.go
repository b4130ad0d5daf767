package wiring

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

// stateless is the record of a controller that knows no states.
type stateless struct {
	Version         int
	Since, Stranded time.Time
	Moved           bool
}

func TestAnOlderControllerReadsOurRecord(t *testing.T) {
	for _, test := range []struct {
		record attachment.Record
		want   stateless
	}{
		{attachment.Record{State: attachment.NoRelay}, stateless{Version: 1}},
		{attachment.Record{State: attachment.Moving, Since: noon, Keep: true}, stateless{Version: 1, Since: noon}},
		{attachment.Record{State: attachment.Blocked, RetryAt: noon.Add(time.Hour)}, stateless{Version: 1, Stranded: noon}},
		{attachment.Record{
			State: attachment.Attached, Since: noon, Path: attachment.Works, Symptoms: map[attachment.Symptom]time.Time{"ActivatorsHung": noon},
			Detached: noon, Futile: 1, Reverts: 2, Restarted: noon, Restarts: 3, Outage: true,
		}, stateless{Version: 1, Since: noon, Moved: true}},
	} {
		value, err := EncodeRecord(test.record)
		var got stateless
		if err != nil || json.Unmarshal([]byte(value), &got) != nil || got != test.want {
			t.Errorf("%s (%v) reads as %+v, want %+v", value, err, got, test.want)
		}
		if diff := cmp.Diff(test.record, DecodeRecord(value)); diff != "" {
			t.Errorf("%s (-written +read): %s", value, diff)
		}
	}
}

func TestWeReadAnOlderControllersRecord(t *testing.T) {
	for value, want := range map[string]attachment.Record{
		`{"version":1}`: {},
		`{"version":1,"since":"2027-01-01T12:00:00Z"}`:              {State: attachment.Moving, Since: noon},
		`{"version":1,"since":"2027-01-01T12:00:00Z","moved":true}`: {State: attachment.Attached, Since: noon, Path: attachment.Works},
		`{"version":1,"stranded":"2027-01-01T12:00:00Z"}`:           {},
		`{"version":2,"state":"Attached"}`:                          {},
	} {
		if diff := cmp.Diff(want, DecodeRecord(value)); diff != "" {
			t.Errorf("%s (-want +got): %s", value, diff)
		}
	}
}

func TestNoAdviceCanCutTheActivatorsOff(t *testing.T) {
	findings := map[string]bool{}
	for _, state := range []attachment.State{
		"", attachment.NoRelay, attachment.Unreachable, attachment.Isolated, attachment.Manual, attachment.Checking, attachment.Blocked, attachment.Foreign,
		attachment.Moving, attachment.Deferred, attachment.Attached, attachment.FeedBlocked, attachment.Stranded, attachment.Contested,
	} {
		finding, fix := Adviser{"serving", "system"}.Advise(attachment.Record{State: state})
		if findings[finding] {
			t.Errorf("%s has no finding of its own", state)
		}
		findings[finding] = true
		// Only in these two has the relay answered, and no activator failed to reach it.
		mayAttach := state == attachment.Manual || state == attachment.Contested
		if strings.Contains(fix, "deployment/autoscaler") || strings.Contains(fix, "set the selector") != mayAttach {
			t.Errorf("%s: %s", state, fix)
		}
	}
}
