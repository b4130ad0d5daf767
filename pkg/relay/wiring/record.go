package wiring

import (
	"encoding/json"
	"time"

	"github.com/headroom-autoscaler/headroom/pkg/relay/attachment"
)

const (
	// RecordKey holds the attachment's record on the Service Upstream, where no
	// upgrade of Serving and no GitOps tool will remove it.
	RecordKey     = "scaling.headroom.dev/attachment"
	recordVersion = 1
)

// stored is version 1.
type stored struct {
	Version int `json:"version"`
	attachment.Record
	// Moved and Stranded are only read, where a record has no state. Moved says that the activators'
	// sockets need no restart, and Stranded is when they were found unable to reach the relay.
	Moved    bool      `json:"moved,omitempty"`
	Stranded time.Time `json:"stranded,omitzero"`
}

// EncodeRecord returns the value of RecordKey.
func EncodeRecord(r attachment.Record) (string, error) {
	value, err := json.Marshal(stored{Version: recordVersion, Record: r})
	return string(value), err
}

// DecodeRecord takes a value that it cannot read for none. That is safe: every step
// rests on fresh evidence, and the time of the last restart is also in RestartKey.
func DecodeRecord(value string) attachment.Record {
	var s stored
	if json.Unmarshal([]byte(value), &s) != nil || s.Version != recordVersion {
		return attachment.Record{}
	}
	r := s.Record
	switch {
	case r.State != "":
	case !s.Stranded.IsZero():
		// Its writer did not check that detaching helped, so the path gets another try at once.
		r.Since = time.Time{}
	case s.Moved:
		r.State, r.Path = attachment.Attached, attachment.Works
	case !r.Since.IsZero():
		r.State = attachment.Moving
	}
	return r
}
