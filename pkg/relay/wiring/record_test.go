package wiring

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
)

var noon = time.Date(2027, 1, 1, 12, 0, 0, 0, time.UTC)

func TestARecordIsWrittenWithOnlyItsOwnFields(t *testing.T) {
	for want, record := range map[string]attachment.Record{
		`{"version":1,"state":"NoRelay"}`:                                           {State: attachment.NoRelay},
		`{"version":1,"state":"Moving","since":"2027-01-01T12:00:00Z","keep":true}`: {State: attachment.Moving, Since: noon, Keep: true},
		`{"version":1,"state":"Blocked","retryAt":"2027-01-01T12:00:00Z"}`:          {State: attachment.Blocked, RetryAt: noon},
		`{"version":1,"state":"Attached","since":"2027-01-01T12:00:00Z","path":"works","symptoms":{"ActivatorsHung":"2027-01-01T12:00:00Z"},` +
			`"detached":"2027-01-01T12:00:00Z","futile":1,"reverts":2,"restarted":"2027-01-01T12:00:00Z","restarts":3,"outage":true}`: {
			State: attachment.Attached, Since: noon, Path: attachment.Works, Symptoms: map[attachment.Symptom]time.Time{"ActivatorsHung": noon},
			Detached: noon, Futile: 1, Reverts: 2, Restarted: noon, Restarts: 3, Outage: true,
		},
	} {
		value, err := EncodeRecord(record)
		if err != nil || value != want {
			t.Errorf("wrote %s (%v), want %s", value, err, want)
		}
		if diff := cmp.Diff(record, DecodeRecord(value)); diff != "" {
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
