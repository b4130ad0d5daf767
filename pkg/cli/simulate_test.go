package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// writeService is `service CONCURRENCY [KEY=VALUE...]`, which writes service.yaml.
func writeService(ts *testscript.TestScript, _ bool, args []string) {
	var annotations strings.Builder
	for _, pair := range args[1:] {
		key, value, _ := strings.Cut(pair, "=")
		fmt.Fprintf(&annotations, "        autoscaling.knative.dev/%s: %q\n", key, value)
	}
	manifest := fmt.Sprintf(`apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: shop}
spec:
  template:
    metadata:
      annotations:
        autoscaling.knative.dev/class: headroom
%s    spec:
      containerConcurrency: %s
      containers: [{image: example.com/shop}]
`, &annotations, args[0])
	ts.Check(os.WriteFile(ts.MkAbs("service.yaml"), []byte(manifest), 0o600))
}

// checkTimeline is `timeline FIELD FROM[-TO]=VALUE...`. It checks every second
// of those ranges in the first run of the JSON on stdout.
func checkTimeline(ts *testscript.TestScript, _ bool, args []string) {
	var out struct {
		Runs []struct{ Timeline []map[string]json.RawMessage }
	}
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &out))
	rows := out.Runs[0].Timeline
	for _, check := range args[1:] {
		span, want, _ := strings.Cut(check, "=")
		ends := strings.Split(span, "-")
		from, _ := strconv.Atoi(ends[0])
		to, err := strconv.Atoi(ends[len(ends)-1])
		ts.Check(err)
		for t := from; t <= to; t++ {
			if got := strings.Trim(string(rows[t][args[0]]), `"`); got != want || string(rows[t]["t"]) != strconv.Itoa(t) {
				ts.Fatalf("at t = %d, %s is %s, want %s", t, args[0], got, want)
			}
		}
	}
}
