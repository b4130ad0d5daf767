package annotation

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/headroom-autoscaler/headroom/pkg/explain/display"
)

var (
	errEmpty    = errors.New("it is empty")
	errNoNumber = errors.New("a number is missing")
)

// tidy undoes what keyboards, editors and documents do to a value: letter
// case, typographic dashes, full-width forms and invisible characters. It
// keeps inner spaces, so that "1 0" is never read as ten.
func tidy(text string) string {
	return strings.TrimSpace(strings.ToLower(strings.Map(plainRune, text)))
}

// plainRune is what tidy does to one character, but for its case.
func plainRune(r rune) rune {
	switch {
	case unicode.IsSpace(r):
		return ' '
	case unicode.Is(unicode.Cf, r):
		return -1
	case unicode.Is(unicode.Pd, r), r == '−':
		return '-'
	case r == '×':
		return 'x'
	case '！' <= r && r <= '～':
		return r - ('！' - '!')
	}
	return r
}

// cutSuffix removes the first of the suffixes that text has, and the space before it.
func cutSuffix(text string, suffixes ...string) (string, bool) {
	for _, suffix := range suffixes {
		if before, ok := strings.CutSuffix(text, suffix); ok {
			return strings.TrimSpace(before), true
		}
	}
	return text, false
}

// cutCall returns the arguments of "name(...)".
func cutCall(text, name string) (string, bool) {
	rest, named := strings.CutPrefix(text, name)
	rest, opened := strings.CutPrefix(strings.TrimSpace(rest), "(")
	rest, closed := strings.CutSuffix(rest, ")")
	if !named || !opened || !closed {
		return text, false
	}
	return strings.TrimSpace(rest), true
}

// whole returns a parser of integers from low to high.
func whole(low, high int32) func(string) (int32, error) {
	return func(text string) (int32, error) {
		if text = tidy(text); text == "" {
			return 0, errNoNumber
		}
		n, err := strconv.ParseInt(text, 10, 64)
		if errors.Is(err, strconv.ErrSyntax) {
			return 0, fmt.Errorf("%s is not a whole number", display.Quote(text))
		}
		if err != nil || n < int64(low) || n > int64(high) {
			return 0, fmt.Errorf("the number must be from %d to %d", low, high)
		}
		return int32(n), nil
	}
}

// number returns a parser of real numbers from low to high.
func number(low, high float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		if text = tidy(text); text == "" {
			return 0, errNoNumber
		}
		n, err := strconv.ParseFloat(text, 64)
		if errors.Is(err, strconv.ErrSyntax) || math.IsNaN(n) {
			return 0, fmt.Errorf("%s is not a number", display.Quote(text))
		}
		if n < low || n > high {
			return 0, fmt.Errorf("the number must be from %s to %s", plain(low), plain(high))
		}
		return n, nil
	}
}

func plain(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }

// percentage returns a parser of numbers from low to high, with or without "%".
func percentage(low, high float64) func(string) (float64, error) {
	return func(text string) (float64, error) {
		text, _ = cutSuffix(tidy(text), "%")
		return number(low, high)(text)
	}
}
