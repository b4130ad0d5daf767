// Package display formats text for people, so that every message and table does it alike.
package display

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"
)

const (
	// mostNames is how many names a list in a sentence has.
	mostNames = 5
	// mostQuoted is how many characters of a value a message repeats.
	mostQuoted = 80
)

// Count writes "1 pod" or "2 pods".
func Count[N int | int32](n N, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// Some lists the first few names, and counts the rest.
func Some(names []string) string {
	if len(names) > mostNames {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:mostNames], ", "), len(names)-mostNames)
	}
	return strings.Join(names, ", ")
}

// Quote puts a user's value in quotes, on one line, and cuts a long one short.
func Quote(text string) string {
	if runes := []rune(text); len(runes) > mostQuoted {
		text = string(runes[:mostQuoted]) + "..."
	}
	return strconv.Quote(text)
}

// Bare is Quote without the quotation marks.
func Bare(text string) string {
	quoted := Quote(text)
	return quoted[1 : len(quoted)-1]
}

// Printable keeps somebody else's text on its line, and from steering a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// Escaped is Printable for a message that must show what it refuses. It keeps line breaks.
func Escaped(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsGraphic(r) || r == '\n' || r == '\t' {
			out.WriteRune(r)
		} else {
			out.WriteString(Bare(string(r)))
		}
	}
	return out.String()
}

// NewTable aligns tab-separated cells. The caller flushes it.
func NewTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, 3, ' ', 0)
}
