package annotation

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

// Kind sorts Problems by their cause.
type Kind uint8

const (
	// BadValue is a value that cannot be used.
	BadValue Kind = iota
	// Misspelt is a key or a class that is close to a real one.
	Misspelt
	// NoEffect is a setting that does not do what it seems to.
	NoEffect
)

// Problem is something wrong with one annotation.
type Problem struct {
	Kind Kind
	// Key is the whole key, as it was written.
	Key   string
	Value string
	// Source is where it was written.
	Source Source
	// Message names the key, the value and, where there is one, a form that
	// works. Its length is bounded whatever the value's.
	Message string
}

func (p Problem) String() string { return p.Message }

func newProblem(kind Kind, key, value, text string) Problem {
	return Problem{Kind: kind, Key: key, Value: value, Message: fmt.Sprintf("%s: %s %s", display.Bare(key), display.Quote(value), text)}
}

func (w written) problem(kind Kind, text string) Problem {
	p := newProblem(kind, w.spelling, w.raw, text)
	if p.Source = w.source; w.source != Own {
		p.Message = fmt.Sprintf("The %s's default %s", w.source, p.Message)
	}
	return p
}

func sorted(problems []Problem) []Problem {
	slices.SortStableFunc(problems, func(a, b Problem) int { return cmp.Compare(a.Key, b.Key) })
	return problems
}
