package cost

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// PriceUsage is the help text of --price.
const PriceUsage = "Price of an hour: of a pod, as in 0.12, or of a GPU, as in gpu=$2.50, or of both, as in pod=0.12,gpu=2.50"

const maxPrice = 1e9

// Price is what an hour costs. It is the value of the flag --price; the zero value is no price.
type Price struct {
	// Pod and GPU add up.
	Pod, GPU float64
	// Currency is a sign or a code, if one was given.
	Currency string
}

var (
	priceTerm = regexp.MustCompile(`(?i)^(?:(pod|gpu)s?\s*[=:])?\s*(\p{Sc}|[a-z]{3})?\s*(\d+\.?\d*|\.\d+)\s*(\p{Sc}|[a-z]{3})?\s*(?:/\s*(?:h|hr|hour))?$`)
	// A comma between digits is a decimal or a thousands mark, never the end of a term.
	digitComma = regexp.MustCompile(`\d,\d`)
)

// Set reads "0.12", "gpu=$2.50" or "pod=0.12 EUR,gpu=2.50 EUR/h".
func (p *Price) Set(text string) error {
	if digitComma.MatchString(text) {
		return errors.New("write a decimal point and no thousands mark, as in 2.50")
	}
	for term := range strings.SplitSeq(text, ",") {
		if err := p.add(strings.TrimSpace(term)); err != nil {
			return err
		}
	}
	return nil
}

func (p *Price) add(term string) error {
	parts := priceTerm.FindStringSubmatch(term)
	if parts == nil || parts[2] != "" && parts[4] != "" || strings.EqualFold(parts[2]+parts[4], "gpu") || strings.EqualFold(parts[2]+parts[4], "pod") {
		return errors.New("give the price of an hour, as in 0.12 for a pod or gpu=2.50 for a GPU")
	}
	rate := &p.Pod
	if strings.EqualFold(parts[1], "gpu") {
		rate = &p.GPU
	}
	amount, _ := strconv.ParseFloat(parts[3], 64) // What is too large is infinite.
	currency := strings.ToUpper(parts[2] + parts[4])
	switch {
	case amount <= 0 || amount > maxPrice:
		return fmt.Errorf("a price is above 0 and at most %.0f", maxPrice)
	case *rate != 0:
		return errors.New("give one price for a pod, and one for a GPU")
	case currency != "" && p.Currency != "" && currency != p.Currency:
		return errors.New("give every price in one currency")
	case currency != "":
		p.Currency = currency
	}
	*rate = amount
	return nil
}

// Type names the flag's value in the help.
func (p *Price) Type() string { return "price" }

// String says the price in words, or is empty if there is none.
func (p *Price) String() string {
	var terms []string
	if p.Pod > 0 {
		terms = append(terms, p.label(exact(p.Pod))+" a pod-hour")
	}
	if p.GPU > 0 {
		terms = append(terms, p.label(exact(p.GPU))+" a GPU-hour")
	}
	return strings.Join(terms, " plus ")
}

// exact shows every digit of a price, and at least two after the point.
func exact(amount float64) string {
	_, fraction, _ := strings.Cut(strconv.FormatFloat(amount, 'f', -1, 64), ".")
	return strconv.FormatFloat(amount, 'f', max(2, len(fraction)), 64)
}

// IsSet reports whether a price was given.
func (p *Price) IsSet() bool { return p.Pod > 0 || p.GPU > 0 }

// For is the money that these hours cost.
func (p *Price) For(h Hours) float64 { return p.Pod*h.Pod + p.GPU*h.GPU }

// Format shows an amount of money in the price's currency.
func (p *Price) Format(money float64) string {
	if money > 0 && money < 0.1 {
		return p.label(fmt.Sprintf("%.4f", money))
	}
	return p.label(fmt.Sprintf("%.2f", money))
}

// label puts a sign before an amount, and a code after it.
func (p *Price) label(amount string) string {
	if p.Currency != "" && p.Currency[0] >= 'A' && p.Currency[0] <= 'Z' {
		return amount + " " + p.Currency
	}
	return p.Currency + amount
}
