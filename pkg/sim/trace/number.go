package trace

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

var errEmpty = errors.New("is empty: fill it in or delete the row")

// numbers reads one column of numbers, and learns its decimal mark on the way.
type numbers struct {
	// unit is that of a bare number; 0 is not known.
	unit time.Duration
	// mark is the decimal mark if a flag gave it.
	mark byte
	// semicolons is set for a file from where the comma is the decimal mark.
	semicolons   bool
	point, comma evidence
	// marked is set once a number has had either mark, and unmarked once one has had neither.
	marked, unmarked bool

	// count and sum are of the bare numbers, as they were written. used is the
	// unit that they were given, which was assumed if nothing named it.
	count, sum         float64
	used               time.Duration
	assumed, fractions bool
}

// evidence is what a column has shown of one mark.
type evidence struct {
	decimal, grouping bool
	// doubtLine has the first value, such as 1,234, that fits both uses. It was read as a decimal.
	doubtLine int
	doubtText string
}

// check refuses a column whose doubtful values may have been misread.
func (n *numbers) check() error {
	doubt := &n.point
	// Where the comma is the decimal mark, 1.500 beside 250 has its thousands marked.
	grouped := n.point.grouping || n.comma.decimal || n.semicolons && n.unmarked && !n.point.decimal
	if n.point.doubtLine == 0 || !grouped {
		doubt = &n.comma
		likely := n.comma.decimal || n.semicolons
		if n.comma.doubtLine == 0 || likely && !n.comma.grouping && !n.point.decimal && n.point.doubtLine == 0 {
			return nil
		}
	}
	return fmt.Errorf("line %d: %q is ambiguous: its mark may be a decimal or a thousands mark; set --decimal point or --decimal comma", doubt.doubtLine, doubt.doubtText)
}

func (n *numbers) parseDuration(line int, text string) (time.Duration, error) {
	d, ok, err := n.parse(line, text, func(float64) time.Duration { return time.Second })
	switch {
	case text == "":
		return 0, errEmpty
	case !ok:
		return 0, errors.New("is not a duration such as 0.25 or 250ms")
	case err != nil || d > MaxLength:
		return 0, fmt.Errorf("is over %d days: mend it, or set --duration-unit", maxDays)
	case d < 0:
		return 0, errors.New("is negative")
	}
	return d, nil
}

// parse reads "1.5", "1,5", "1 500 ms", "1m30s" or "0:01:30". It reports false
// for text that is none of these. guess gives the unit where nothing else does.
func (n *numbers) parse(line int, text string, guess func(float64) time.Duration) (d time.Duration, ok bool, err error) {
	if strings.Contains(text, ":") {
		d, err = time.ParseDuration(strings.Replace(strings.Replace(strings.Replace(text, ",", ".", 1), ":", "h", 1), ":", "m", 1) + "s")
		return d, err == nil && strings.Count(text, ":") == 2 && strings.Trim(text, digits+":.,") == "", nil
	}
	end := strings.LastIndexAny(text, digits) + 1
	unit := UnitNamed(text[end:])
	if end == 0 || unit == 0 && end < len(text) && text[end:] != "." {
		return 0, false, nil
	}
	plain, ok := n.plain(line, text[:end])
	value, err := strconv.ParseFloat(plain, 64)
	if !ok || errors.Is(err, strconv.ErrSyntax) || strings.ContainsAny(plain, "xX_") {
		d, err = time.ParseDuration(strings.ToLower(strings.ReplaceAll(text, " ", "")))
		return d, err == nil, nil
	}
	if unit == 0 {
		unit = cmp.Or(n.unit, guess(value))
		n.count, n.sum, n.used, n.assumed = n.count+1, n.sum+value, unit, n.unit == 0
		n.fractions = n.fractions || value != math.Trunc(value)
	}
	if math.Abs(value)*float64(unit) >= math.MaxInt64/1.001 {
		return 0, true, errors.New("is too large")
	}
	return scale(plain, value, unit), true, nil
}

// scale keeps the whole part exact: a float64 cannot hold an epoch time in nanoseconds.
func scale(plain string, value float64, unit time.Duration) time.Duration {
	whole, _, _ := strings.Cut(plain, ".")
	count, err := strconv.ParseInt(whole, 10, 64)
	if err != nil || value < 0 || strings.ContainsAny(plain, "eE") {
		return time.Duration(math.Round(value * float64(unit)))
	}
	fraction, _ := strconv.ParseFloat("0"+plain[len(whole):], 64)
	return time.Duration(count)*unit + time.Duration(math.Round(fraction*float64(unit)))
}

// plain rewrites a number with a decimal point and no thousands marks.
func (n *numbers) plain(line int, text string) (string, bool) {
	whole, fraction := text, ""
	if at := n.decimalAt(line, text); at >= 0 {
		if text[at] == '.' && !strings.ContainsAny(text[:at], "., '") {
			return text, true
		}
		whole, fraction = text[:at], "."+text[at+1:]
	}
	at := strings.IndexAny(whole, "., '")
	if at < 0 {
		return whole + fraction, true
	}
	groups := strings.Split(whole, whole[at:at+1])
	for i, group := range groups {
		if i > 0 && len(group) != 3 || i == 0 && (group == "" || group == "0") {
			return "", false
		}
	}
	n.point.grouping, n.comma.grouping = n.point.grouping || whole[at] == '.', n.comma.grouping || whole[at] == ','
	return strings.Join(groups, "") + fraction, true
}

// decimalAt is where text has its decimal mark, or -1.
func (n *numbers) decimalAt(line int, text string) int {
	at := strings.LastIndexAny(text, ".,")
	if n.marked = n.marked || at >= 0; n.mark != 0 {
		return strings.LastIndexByte(text, n.mark)
	}
	n.unmarked = n.unmarked || at < 0 && text != "0"
	if at < 0 || strings.IndexByte(text, text[at]) < at {
		return -1
	}
	seen := &n.point
	if text[at] == ',' {
		seen = &n.comma
	}
	couldGroup := len(text)-at == 4 && at >= 1 && at <= 3 && text[0] != '0' && !strings.ContainsAny(text, "eE")
	if !couldGroup {
		seen.decimal = true
	} else if seen.doubtLine == 0 {
		seen.doubtLine, seen.doubtText = line, text
	}
	return at
}
