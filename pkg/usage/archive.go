package usage

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
	"unique"
)

// archiveVersion changes only when an old reader would misread an Archive.
const archiveVersion = 1

// maxArchiveBytes bounds an Archive's text. It is several times what the largest has.
const maxArchiveBytes = 8 << 20

// ErrNewerArchive is one that a later release wrote.
var ErrNewerArchive = errors.New("a later release of Headroom wrote it")

// Account names a Service's usage under one autoscaler. It outlives the Revisions, and the Service.
type Account struct {
	Service string `json:"service"`
	// Class is the autoscaler's.
	Class string `json:"class"`
	// Modelled is set on what Headroom would have used, in shadow mode.
	Modelled bool `json:"modelled,omitempty"`
}

// Archive is some Histories of one namespace, to be stored. Its times are since the Unix epoch.
type Archive struct {
	// Since is from when the namespace has been watched.
	Since     time.Duration
	Histories map[Account]*History
}

// The stored form is gzipped JSON, with times in Unix milliseconds.
type (
	storedArchive struct {
		Version  int             `json:"version"`
		Since    int64           `json:"since"`
		Accounts []storedAccount `json:"accounts"`
	}
	storedAccount struct {
		Account
		Began   int64          `json:"began"`
		Periods []storedPeriod `json:"periods"`
	}
	storedPeriod struct {
		From    int64             `json:"from"`
		To      int64             `json:"to"`
		Sums    [sumCount]float32 `json:"sums"`
		Peak    float32           `json:"peak,omitempty"`
		Longest float32           `json:"longest,omitempty"`
		Rules   []storedRule      `json:"rules,omitempty"`
	}
	storedRule struct {
		Rule   string  `json:"rule"`
		Weight float32 `json:"weight"`
	}
)

// Encode returns the stored form.
func (a *Archive) Encode() ([]byte, error) {
	stored := storedArchive{Version: archiveVersion, Since: a.Since.Milliseconds()}
	for account, h := range a.Histories {
		s := storedAccount{Account: account, Began: h.Began.Milliseconds()}
		for i := range h.periods {
			s.Periods = append(s.Periods, h.periods[i].stored())
		}
		stored.Accounts = append(stored.Accounts, s)
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(w).Encode(stored), w.Close())
	return packed.Bytes(), err
}

func (p *period) stored() storedPeriod {
	s := storedPeriod{From: p.from.Milliseconds(), To: p.to.Milliseconds(), Sums: p.sums, Peak: p.peak, Longest: p.longest}
	s.To = max(s.To, s.From+1)
	for _, d := range p.rules {
		if d.weight > 0 {
			s.Rules = append(s.Rules, storedRule{d.rule.Value(), d.weight})
		}
	}
	return s
}

// DecodeArchive reads what Encode returned.
func DecodeArchive(packed []byte) (*Archive, error) {
	text, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	var stored storedArchive
	if err := json.NewDecoder(io.LimitReader(text, maxArchiveBytes)).Decode(&stored); stored.Version > archiveVersion {
		return nil, ErrNewerArchive
	} else if err != nil {
		return nil, err
	}
	at := func(milliseconds int64) time.Duration { return time.Duration(milliseconds) * time.Millisecond }
	a := &Archive{Since: at(stored.Since), Histories: map[Account]*History{}}
	for _, s := range stored.Accounts {
		h := &History{Began: at(s.Began)}
		for i := range s.Periods {
			sp := &s.Periods[i]
			p := period{from: at(sp.From), to: at(sp.To), sums: sp.Sums, peak: sp.Peak, longest: sp.Longest}
			if p.from < 0 || p.to <= p.from {
				return nil, fmt.Errorf("a period of %q does not end after it begins", s.Service)
			}
			for _, r := range sp.Rules {
				p.credit(decider{unique.Make(r.Rule), r.Weight})
			}
			h.periods = extend(h.periods, &p, time.Millisecond)
		}
		a.Histories[s.Account] = h
	}
	return a, nil
}
