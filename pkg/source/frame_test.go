package source

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"knative.dev/serving/pkg/autoscaler/metrics"
	"pgregory.net/rapid"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/observe"
	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

var frameNow = time.Unix(1_800_000_000, 0)

type heardReport struct {
	Namespace, Revision string
	observe.Report
}

func recordingDecoder() (*FrameDecoder, *[]heardReport) {
	var heard []heardReport
	return NewFrameDecoder(func(namespace, revision string, r observe.Report) {
		heard = append(heard, heardReport{namespace, revision, r})
	}), &heard
}

// encodeFrame uses Serving's own encoder, as an activator does.
func encodeFrame(messages ...*metrics.WireStatMessage) []byte {
	frame, err := (&metrics.WireStatMessages{Messages: messages}).Marshal()
	if err != nil {
		panic(err)
	}
	return frame
}

func wireMessage(revision string, concurrency, requests float64) *metrics.WireStatMessage {
	return &metrics.WireStatMessage{Namespace: "shop", Name: revision,
		Stat: &metrics.Stat{PodName: "activator-1", AverageConcurrentRequests: concurrency, RequestCount: requests}}
}

func TestBadReportIsDroppedAndCountedAndTheNextWorks(t *testing.T) {
	dated := wireMessage("a", 1, 1)
	dated.Stat.Timestamp = frameNow.Add(10 * time.Minute).Unix()
	anonymous := wireMessage("a", 1, 1)
	anonymous.Stat.PodName = ""
	type row struct {
		bad  *metrics.WireStatMessage
		want FrameCounts
	}
	tests := map[string]row{
		"ten minutes ahead": {dated, FrameCounts{FutureDated: 1}},
		"no source":         {anonymous, FrameCounts{BadNames: 1}},
		"no Revision":       {wireMessage("", 1, 1), FrameCounts{BadNames: 1}},
		"a long name":       {wireMessage(strings.Repeat("a", 254), 1, 1), FrameCounts{BadNames: 1}},
		"no stat":           {&metrics.WireStatMessage{Namespace: "shop", Name: "a"}, FrameCounts{}},
	}
	for _, v := range []float64{math.NaN(), math.Inf(1), math.Inf(-1), -1, 1e300} {
		tests[fmt.Sprint("concurrency ", v)] = row{wireMessage("a", v, 1), FrameCounts{BadValues: 1}}
		tests[fmt.Sprint("requests ", v)] = row{wireMessage("a", 1, v), FrameCounts{BadValues: 1}}
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			decoder, heard := recordingDecoder()
			if err := decoder.Decode(encodeFrame(test.bad, wireMessage("a", 2.5, 0)), frameNow); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff([]heardReport{{"shop", "a", observe.Report{Source: "activator-1", Concurrency: 2.5}}}, *heard); diff != "" {
				t.Error("Reports (-want +got):", diff)
			}
			test.want.Frames, test.want.Reports = 1, 1
			if diff := cmp.Diff(test.want, decoder.Counts()); diff != "" {
				t.Error("Counts (-want +got):", diff)
			}
		})
	}
}

func TestMalformedFrameGivesNoReport(t *testing.T) {
	decoder, heard := recordingDecoder()
	frame := encodeFrame(wireMessage("a", 1, 1), wireMessage("b", 1, 1))
	if err := decoder.Decode(frame[:len(frame)-1], frameNow); err == nil || len(*heard) > 0 || decoder.Counts() != (FrameCounts{MalformedFrames: 1}) {
		t.Errorf("Decode = %v, with reports %v and counts %+v", err, *heard, decoder.Counts())
	}
}

func TestReportsArriveExactlyAsSent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name, figure := rapid.StringMatching(`[a-z0-9-]{1,63}`), rapid.Float64Range(0, maxReported)
		var want []heardReport
		var frame []byte
		for range rapid.IntRange(0, 8).Draw(t, "reports") {
			h := heardReport{name.Draw(t, "namespace"), name.Draw(t, "revision"),
				observe.Report{Source: name.Draw(t, "pod"), Concurrency: figure.Draw(t, "concurrency"), Requests: figure.Draw(t, "requests")}}
			want = append(want, h)
			unknownField := []byte{15 << 3, 1}
			frame = slices.Concat(frame, unknownField, encodeFrame(&metrics.WireStatMessage{Namespace: h.Namespace, Name: h.Revision, Stat: &metrics.Stat{
				PodName: h.Source, AverageConcurrentRequests: h.Concurrency, RequestCount: h.Requests,
				ProcessUptime: 9, ProxiedRequestCount: 8, Timestamp: rapid.Int64Max(frameNow.Unix()).Draw(t, "timestamp"),
			}}))
		}
		decoder, heard := recordingDecoder()
		if err := decoder.Decode(frame, frameNow); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, *heard); diff != "" {
			t.Fatal("Reports (-want +got):", diff)
		}
	})
}

// FuzzDecodeFrame checks that no frame passes on an unsound figure.
func FuzzDecodeFrame(f *testing.F) {
	f.Add([]byte{})
	f.Add(encodeFrame(wireMessage("a", 1, 1)))
	f.Add(encodeFrame(wireMessage("a", math.NaN(), 1), &metrics.WireStatMessage{}, wireMessage("b", 0.5, 3)))
	f.Fuzz(func(t *testing.T, frame []byte) {
		decoder, heard := recordingDecoder()
		if decoder.Decode(frame, frameNow) != nil {
			if len(*heard) > 0 {
				t.Fatalf("A refused frame gave %v", *heard)
			}
			return
		}
		for _, h := range *heard {
			if !(h.Concurrency >= 0 && h.Concurrency <= maxReported && h.Requests >= 0 && h.Requests <= maxReported) {
				t.Fatalf("Passed on %v", h)
			}
		}
	})
}
