package annotation

import (
	"errors"

	"github.com/headroom-autoscaler/headroom/pkg/scaler/rollout"
)

var (
	keyRollout      = define(ours, `"warm" or "cold"`, Prefix+"rollout")
	keyMaxSurge     = define(ours, `"0", "1" or "25%"`, Prefix+"rollout-max-surge")
	keyKeepPrevious = define(ours, `"10m"`, Prefix+"rollout-keep-previous")
	keyScope        = define(ours, `"revision" or "service"`, Prefix+"scale-scope")
)

func (r *reader) rollout() rollout.Policy {
	var p rollout.Policy
	p.Cold, _ = read(r, keyRollout, either("warm", "cold"))
	p.Surge, _ = read(r, keyMaxSurge, parseSurge)
	p.KeepPrevious, _ = read(r, keyKeepPrevious, duration(0, day))
	p.Totals, _ = read(r, keyScope, either("revision", "service"))
	if surge := p.Surge; p.KeepPrevious > 0 && surge.Limited && surge.Extra.Pods == 0 && surge.Extra.Percent == 0 {
		r.warn(keyKeepPrevious, "has no effect: %s leaves no room for the previous Revision's pods", keyMaxSurge.name)
	}
	return p
}

// either returns a parser of two words, which is true for the second.
func either(first, second string) func(string) (bool, error) {
	return func(text string) (bool, error) {
		if text = tidy(text); text != first && text != second {
			return false, errors.New("it is neither " + first + " nor " + second)
		}
		return text == second, nil
	}
}

func parseSurge(text string) (rollout.Surge, error) {
	n, percent, err := parseAmount(tidy(text), 0)
	surge := rollout.Surge{Limited: true}
	if percent {
		surge.Extra.Percent = n
	} else {
		surge.Extra.Pods = n
	}
	return surge, err
}
