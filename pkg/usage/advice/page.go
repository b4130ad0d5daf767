package advice

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// page is what the template shows. It has no script, and loads nothing.
type page struct {
	*Advice
	Notes  []string
	Titles []string
	Groups []pageGroup
	Rows   []pageRow
}

type pageGroup struct {
	Title string
	Pairs []pair
}

type pageRow struct {
	*Row
	Pairs []pair
}

// pair is a measure before and after. A width is a percentage.
type pair struct {
	Title, Before, After, Change string
	BeforeWidth, AfterWidth      float64
	Worse                        bool
}

// pairOf draws to a scale on which most is the full width. Either side may be nil.
func pairOf(c Column, before, after *Figures, most float64) pair {
	p := pair{Title: c.Title}
	if before != nil {
		p.Before, p.BeforeWidth = c.Format(c.Of(before)), math.Round(100*share(c.Of(before), most))
	}
	if after != nil {
		p.After, p.AfterWidth = c.Format(c.Of(after)), math.Round(100*share(c.Of(after), most))
	}
	if before != nil && after != nil && c.Of(before) > 0 {
		percent := math.Round(100 * (c.Of(after)/c.Of(before) - 1))
		if p.Change, p.Worse = fmt.Sprintf("%+.0f%%", percent), percent > 0; percent == 0 {
			p.Change = "no change"
		}
	}
	return p
}

func (s *Side) figures() *Figures {
	if s == nil {
		return nil
	}
	return &s.PerDay
}

// WritePage writes the Advice as one self-contained HTML page. notes follow its own caveats.
func (a *Advice) WritePage(w io.Writer, notes ...string) error {
	p := page{Advice: a, Notes: append(a.Caveats(), notes...), Rows: make([]pageRow, len(a.Rows))}
	for _, g := range a.Groups() {
		shown := pageGroup{Title: g.Title}
		for _, c := range a.Columns() {
			if most := max(c.Of(&g.Before), c.Of(&g.After)); most > 0 {
				shown.Pairs = append(shown.Pairs, pairOf(c, &g.Before, &g.After, most))
			}
		}
		p.Groups = append(p.Groups, shown)
	}
	for _, c := range a.Columns() {
		var most float64
		for i := range a.Rows {
			for _, f := range []*Figures{a.Rows[i].Before.figures(), a.Rows[i].After.figures()} {
				if f != nil {
					most = max(most, c.Of(f))
				}
			}
		}
		p.Titles = append(p.Titles, c.Title)
		for i := range a.Rows {
			r := &a.Rows[i]
			p.Rows[i] = pageRow{r, append(p.Rows[i].Pairs, pairOf(c, r.Before.figures(), r.After.figures(), most))}
		}
	}
	return pageTemplate.Execute(w, p)
}
