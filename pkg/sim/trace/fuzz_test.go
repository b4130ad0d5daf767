package trace

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	_ "github.com/headroom-autoscaler/headroom/test/helpers/seeded"
)

// samples has a file of each form.
var samples = []string{
	plain, "Start;End\n1/2/2030 10:00;1/2/2030 10:01\n", grafana, "Series;Time;Value\na;1896102255;1\nb;1896102255;2\na;1896102270;3\n",
	logOf("END " + servingLine), logOf(istioLine), logOf(istioJSON), logOf(contourJSON), logOf(traefikJSON), logOf(caddyJSON), logOf(nginxJSON), logOf(k6JSON),
	nginxLine, traefikLine, "[" + logOf(cloudRun+",") + "{}]", reply(rates, latencies), reply(halves, inFlight),
}

var someOptions = []Options{
	{}, {Duration: time.Second}, {ArrivalColumn: "1", DurationColumn: "2", ArrivalUnit: day}, {EndColumn: "time", DurationUnit: ms, Decimal: ','},
	{RateColumns: []string{"*"}, Duration: ms}, {CounterColumns: []string{"1"}, Duration: ms}, {CountColumns: []string{"Value"}, Where: []string{"Series=*"}, Duration: ms},
}

// readSoundly fails unless a text gives an error, or requests that can be simulated.
func readSoundly(t rapid.TB, text string, o Options) {
	read, err := Read(strings.NewReader(text), o)
	if err != nil {
		return
	}
	var previous time.Duration
	for _, r := range read.Requests {
		// A request's end is at most MaxLength after the first end, and it may last as long.
		if read.Requests[0].Arrival != 0 || r.Arrival < previous || r.Arrival > 2*MaxLength || r.Duration < 0 || r.Duration > MaxLength {
			t.Fatalf("%q with %+v gives %v", text, o, r)
		}
		previous = r.Arrival
	}
	if len(read.Describe()) < 2 {
		t.Fatalf("%q with %+v is not described", text, o)
	}
}

func TestAnyCellGivesAnErrorOrASoundTrace(t *testing.T) {
	cell := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-+0-9.,:e /TZms']{0,24}`), rapid.StringMatching(`[0-9]{1,19}([.,][0-9]{0,4})?`))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"arrival;duration\n", "start;end\n", "time;rps\n"}).Draw(t, "header")
		for range rapid.IntRange(1, 2).Draw(t, "rows") {
			text += cell.Draw(t, "time") + ";" + cell.Draw(t, "value") + "\n"
		}
		readSoundly(t, text, Options{})
	})
}

func TestADamagedFileGivesAnErrorOrASoundTrace(t *testing.T) {
	for _, whole := range samples {
		rapid.Check(t, func(t *rapid.T) {
			from := rapid.IntRange(0, len(whole)).Draw(t, "from")
			to := min(len(whole), from+rapid.IntRange(0, 8).Draw(t, "cut"))
			text := whole[:from] + rapid.StringMatching(`[-0-9"{}\[\],: \n\\]{0,2}`).Draw(t, "put") + whole[to:]
			readSoundly(t, text, rapid.SampledFrom(someOptions).Draw(t, "options"))
		})
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range samples {
		for i := range someOptions {
			f.Add(text, uint8(i))
		}
	}
	f.Fuzz(func(t *testing.T, text string, options uint8) {
		readSoundly(t, text, someOptions[int(options)%len(someOptions)])
	})
}
