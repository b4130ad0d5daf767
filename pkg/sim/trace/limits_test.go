package trace

import (
	"fmt"
	"strings"
	"testing"
)

func TestAHeavyFileIsRefusedBeforeItIsAllRead(t *testing.T) {
	// Gzip's members may be joined, so this is 8 GB of newlines.
	newlines := strings.Repeat(zipped(strings.Repeat("\n", 8<<20)), 1000)
	for name, c := range map[string]struct{ text, message string }{
		"newlines":              {newlines, "no request in its first MiB"},
		"newlines in a table":   {zipped(plain) + newlines, "no row ends within 4 MiB"},
		"newlines in a log":     {zipped(logOf(istioJSON)) + newlines, "unpacks to over 400 times its size"},
		"newlines in an array":  {zipped("["+logOf(cloudRun+",")) + newlines, "longer than 4 MiB"},
		"a quote that is open":  {zipped(plain+`1,"`) + newlines, "line 5: extraneous or missing \""},
		"a line of open arrays": {`{"a":` + strings.Repeat("[", maxLine-9) + "\n" + newlines, "exceeded max depth"},
	} {
		in := strings.NewReader(c.text)
		if _, err := Read(in, Options{}); err == nil || !strings.Contains(err.Error(), c.message) || in.Len() < len(c.text)/2 {
			t.Errorf("%s gives error %v with %d of %d bytes unread, want %q", name, err, in.Len(), len(c.text), c.message)
		}
	}
}

func TestAValueThatIsNestedTooDeeplyIsNoColumn(t *testing.T) {
	var leaves strings.Builder
	for i := range 50_000 {
		fmt.Fprintf(&leaves, `"k%d":1,`, i)
	}
	deep := strings.Repeat(`{"a":`, 9000) + "{" + leaves.String() + `"z":1}` + strings.Repeat("}", 9000)
	_, err := Read(strings.NewReader(`{"ts":1,"deep":`+deep+"}\n"), Options{})
	if err == nil || !strings.HasSuffix(err.Error(), `its columns are 1 "ts"`) {
		t.Errorf("got error %.300v, want a list of one column", err)
	}
}
