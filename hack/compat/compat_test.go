package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// sample is a small release, by file name.
var sample = map[string]string{
	"go.mod": "module example.com/product\ngo 1.25\n",
	"pkg/apis/apis.go": `package apis
		type Window struct{ Zone string }
		func Open() {}`,
	"pkg/engine/engine.go": `package engine
		func Private() {}`,
	"pkg/internal/answer/answer.go": `package answer
		func Private() {}
		type answer struct { Name string 'json:"name"'; Steps []step 'json:"steps"' }
		type step struct { Name string 'json:"name"'; Pods int 'json:"pods,omitempty"' }`,
	"cmd/relay/main.go": `package main
		import "flag"
		func main() { flag.Bool("drain", false, "wait"); flag.Parse() }`,
	"cmd/kn-headroom/main.go": `package main
		import "os"
		func main() {
			if os.Args[1] == "--help" {
				print("Available Commands:\n  lint  Check\n  tune  Search\n")
			} else {
				print("Flags:\n  -o, --output string   Format\n      --strict   Fail\n")
			}
		}`,
	"config/300-budget.yaml": `{spec: {names: {kind: Budget}, versions: [{name: v1, served: true, schema: {openAPIV3Schema:
		{type: object, properties: {pods: {type: integer}, mode: {type: string, enum: [Stop, Freeze]}}}}}]}}`,
}

// write saves the sample with pairs of old and new text replaced.
func write(t *testing.T, edits ...string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range sample {
		path := filepath.Join(root, name)
		text = strings.NewReplacer("'", "`", "\t", " ").Replace(strings.NewReplacer(edits...).Replace(text))
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestCompare(t *testing.T) {
	tests := []struct {
		name        string
		edits, want []string
	}{
		{name: "additions and private changes", edits: []string{
			"Zone string", "Zone string; Except []string",
			"Private", "Renamed",
			"type answer struct { Name string 'json:\"name\"';", "type head struct { Name string 'json:\"name\"' }\ntype reply struct { head; Cost int;",
			"Stop, ", "Stop, Pause, ",
		}},
		{
			name: "one removal of each kind",
			edits: []string{
				"func Open", "func Begin",
				`  tune  Search\n`, "",
				"-o, --output", "    --output",
				`"drain"`, `"linger"`,
				"type: integer", "type: string",
				"Stop, ", "",
				"Name string 'json:\"name\"'; Pods", "Pods",
			},
			want: []string{
				"Go name example.com/product/pkg/apis.Open: removed",
				"flag kn-headroom lint -o: removed",
				"command kn-headroom tune: removed",
				"flag kn-headroom tune -o: removed",
				"flag kn-headroom tune --output: removed",
				"flag kn-headroom tune --strict: removed",
				"flag relay -drain: removed",
				"field v1/Budget.pods (integer): removed",
				"value Stop of v1/Budget.mode: removed",
				"JSON key steps.name, at the release's pkg/internal/answer/answer.go:3: removed",
				"JSON key pods, at the release's pkg/internal/answer/answer.go:4: removed",
			},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			got, err := compare(write(t), write(t, test.edits...))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(test.want, got); diff != "" {
				t.Errorf("breaks (-want +got):\n%s", diff)
			}
		})
	}
}
