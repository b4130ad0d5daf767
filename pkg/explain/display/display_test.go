package display

import (
	"strings"
	"testing"
)

func TestWording(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Count(0, "pod"), "0 pods"},
		{Count(int32(1), "pod"), "1 pod"},
		{Some(strings.Fields("a b c d e")), "a, b, c, d, e"},
		{Some(strings.Fields("a b c d e f g")), "a, b, c, d, e and 2 more"},
		{Quote("a\nb"), `"a\nb"`},
		{Bare(strings.Repeat("é", 81)), strings.Repeat("é", 80) + "..."},
		{Printable("é\t\x1b[2J\u202e"), "é  [2J "},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
