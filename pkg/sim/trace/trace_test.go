package trace

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

const ms = time.Millisecond

// want is what every readable file below holds.
var want = []Request{{0, 250 * ms}, {1500 * ms, 1234 * ms}, {61 * time.Second, 90 * time.Second}}

const plain = "arrival,duration\n0,0.25\n1.5,1.234\n61,90\n"

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}

// written is the file with its arrivals written in another way.
func written(a, b, c string) string {
	return fmt.Sprintf("timestamp,duration\n%q,0.25\n%q,1.234\n%q,90\n", a, b, c)
}

func TestEveryFormReadsTheSame(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(plain)
	for name, c := range map[string]struct {
		text    string
		options Options
	}{
		"plain":                  {text: plain},
		"BOM and CRLF":           {text: "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n")},
		"CR":                     {text: strings.ReplaceAll(plain, "\n", "\r")},
		"UTF-16":                 {text: utf16},
		"gzip with a BOM":        {text: zipped("\ufeff" + plain)},
		"no last newline":        {text: strings.TrimSpace(plain)},
		"tabs":                   {text: "id\tnote\tARRIVAL\tDuration\n1\t\t0\t0.25\n2\t5\" disk\t1.5\t1.234\n3\t\t61\t90\n"},
		"decimal commas":         {text: "sep=;\nStart;Latency\n0;0,25\n1,5;1,234\n61;90\n"},
		"titles and gaps":        {text: "Requests, \"May\n\nExported;today\narrival,duration\n\n0,0.25\n , \n1.5,1.234\n# later\n61,90\n,,\n"},
		"unsorted":               {text: "duration,path,time\n90,\"a,\nb\",161\n0.25,c,100\n1.234,d,101.5\n"},
		"joined files":           {text: "arrival,duration\n0,0.25\n\ufeffarrival,duration\n1.5,1.234\n61,90\n"},
		"units in cells":         {text: "t,duration\n0s,250ms\n1500 ms,1.234 S\n1m1s,1m30s\n"},
		"units in names":         {text: "Arrival (ms),durationMs\n0,250\n1500,1234\n61000,90000\n"},
		"units in a row":         {text: "arrival,duration\n[s],[ms]\n0,250\n1.5,1234\n61,90000\n"},
		"thousands":              {text: "arrival;duration_ms\n0;250,0\n1,5;1.234,0\n61;90\u00a0000\n"},
		"exponents":              {text: "arrival,duration\n0,2.5e-1\n1.5E0,1.234e+00\n6.1e1,９０\n"},
		"date and time":          {text: "Date,Time,Duration\n2024-01-31,23:59:00,0.25\n2024-01-31,23:59:01.5,1.234\n2024-02-01,00:00:01,0:01:30\n"},
		"RFC 3339":               {text: written("2024-01-31T10:00:00Z", "2024-01-31t11:00:01.5+01:00", "2024-01-31 05:01:01-05:00")},
		"seven digits":           {text: written("2024-01-31 10:00:00.0000000", "2024-01-31 10:00:01.5000000", "2024-01-31 10:01:01.0000000")},
		"epoch seconds":          {text: written("1706695200.000001", "1706695201.500001", "1706695261.000001")},
		"epoch ms":               {text: written("1706695200000", "1706695201500", "1706695261000")},
		"epoch ns":               {text: written("1706695200000000001", "1706695201500000001", "1706695261000000001")},
		"time of day":            {text: written("9:59:00", "09:59:01.5", "10:00:01")},
		"month names":            {text: written("31 Jan 2024 10:00:00", "Jan 31, 2024 @ 10:00:01.500", "31.01.2024 10:01:01")},
		"one doubtful day":       {text: written("01/02/2024 10:00:00", "01/02/2024 10:00:01.5", "01/02/2024 10:01:01")},
		"order seen late":        {text: written("1/12/2024 11:59:00 PM", "1/12/2024 11:59:01.5 PM", "1/13/2024 12:00:01 AM")},
		"order by flag":          {written("01/02/2024 23:59:00", "01/02/2024 23:59:01.5", "02/02/2024 00:00:01"), Options{DateOrder: dayFirst}},
		"mark by flag":           {"t,duration\n0,250\n1.5,\"1,234\"\n61,\"90,000\"\n", Options{Decimal: '.', DurationUnit: ms}},
		"names by flag":          {"When,duration,Busy For\n0,9,0.25\n1.5,9,1.234\n61,9,90\n", Options{ArrivalColumn: "when", DurationColumn: "busy_for"}},
		"end times":              {text: "end_timestamp,duration\n100.25,0.25\n102.734,1.234\n251,90\n"},
		"end by flag":            {"time,duration\n0.25,0.25\n2.734,1.234\n151,90\n", Options{EndColumn: "time"}},
		"start and end":          {text: "Start,End\n10:00:00,10:00:00.25\n10:00:01.5,10:00:02.734\n10:01:01,10:02:31\n"},
		"JMeter":                 {text: "timeStamp,elapsed,label,Latency\n1896102245000,250,a,1\n1896102246500,1234,a,1\n1896102306000,90000,a,1\n"},
		"one Service's rows":     {"t,app,duration\n0,shop-1,0.25\n1,mill,n/a\n1.5,shop-2,1.234\n61,shop-1,90\n", Options{Where: []string{"App = shop-*"}}},
		"a rate beside requests": {text: "start,rps,duration\n0,5,0.25\n1.5,5,1.234\n61,5,90\n"},
		"a day of the week":      {text: "t,Start day,duration\n0,Mon,0.25\n1.5,Mon,1.234\n61,Mon,90\n"},
		"no header":              {"0.25,0\n1.234,1.5\n90,61\n", Options{ArrivalColumn: "2", DurationColumn: "1"}},
	} {
		got, err := Read(strings.NewReader(c.text), c.options)
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want, got.Requests); diff != "" {
			t.Errorf("%s: (-want +got):\n%s", name, diff)
		}
	}
}

func TestABadFileIsRefusedWithLineAndCause(t *testing.T) {
	long := zipped(plain + strings.Repeat("7,1\n", 1000))
	for _, c := range []struct{ text, message string }{
		{"", "the file is empty"},
		{"arrival,duration\n", "there is no request"},
		{"title\narrival,size\n0,1\n", `line 2: no column looks like the duration (give its name or number with --duration-column, or one for every request with --duration); its columns are 1 "arrival", 2 "size"`},
		{"start,arrival,duration\n0,0,1\n", "line 1: the arrival time is ambiguous: it could be column 1 \"start\" or 2 \"arrival\""},
		{"title\r\n\r\n" + plain + "62,NaN\n", `line 7: duration "NaN" is not a duration`},
		{plain + "62,\n", `line 5: duration "" is empty`},
		{plain + "62,-1\n", `line 5: duration "-1" is negative`},
		{plain + "62,1e300\n", `line 5: duration "1e300" is over 62 days`},
		{plain + "62,0x10\n", `line 5: duration "0x10" is not a duration`},
		{plain + "Total,91\n", `line 5: arrival "Total" is not a time`},
		{plain + "62\n", "line 5: the row has 1 of the header's 2 columns"},
		{plain + "62,1,5\n", "line 5: the row has 3 columns and the header 2"},
		{plain + "62,\"1\n63,1\n", "line 5: extraneous or missing \""},
		{"t\tduration\tnote\n0\t1\t\"a\n1\t1\tb\n", "line 2: a quote is not closed"},
		{plain + "1706695200,1\n", "line 2 and line 5 are 19753 days apart"},
		{plain + "2024-01-31T10:00:00Z,1\n", "line 5: arrival \"2024-01-31T10:00:00Z\" is a date with a time zone, but line 2 has a number"},
		{"t,duration\n0,\"1,234\"\n", `line 2: "1,234" is ambiguous`},
		{"t;duration\n0;1.234\n1;0,5\n", `line 2: "1.234" is ambiguous`},
		{"t;latency_ms\n0;250\n4;1.500\n", `line 3: "1.500" is ambiguous`},
		{"start,end\n5,4\n", `line 2: "end" is before "start"`},
		{written("01/02/2024 10:00:00", "01/02/2024 10:00:01", "02/02/2024 10:00:00"), "line 4: dates such as 01/02/2024 are ambiguous"},
		{written("13/01/2024 10:00:00", "01/14/2024 10:00:00", "x"), "line 3: timestamp \"01/14/2024 10:00:00\" has its day and month in another order"},
		{written("23:59:59", "00:00:01", "x"), "line 3: timestamp \"00:00:01\" is ambiguous"},
		{written("0001-01-01T00:00:00Z", "x", "x"), "line 2: timestamp \"0001-01-01T00:00:00Z\" is in the year 1"},
		{long[:len(long)-6], "the gzip file is cut short"},
		{plain + strings.Repeat("9", 2*maxLine), "line 5 is longer than 1 MiB"},
		{"PK\x03\x04\x14\x00", "unpack an archive, and save a workbook as CSV"},
		{"\x7fELF\x00\x00", "line 1 is not text"},
	} {
		if _, err := Read(strings.NewReader(c.text), Options{}); err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("%.60q gives error %v, want %q", c.text, err, c.message)
		}
	}
}

func TestLineEndsDoNotDependOnHowTheTextArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a\r\n]*`).Draw(t, "text")
		cut := rapid.IntRange(0, len(text)).Draw(t, "cut")
		got, _ := io.ReadAll(byLine(io.MultiReader(strings.NewReader(text[:cut]), strings.NewReader(text[cut:]))))
		if want := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text); string(got) != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}
