package annotation

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/agnivade/levenshtein"
	"knative.dev/serving/pkg/apis/autoscaling"
)

// maxKeyBytes is the length of Kubernetes' longest annotation key.
const maxKeyBytes = 253 + 1 + 63

// checkSpelling warns of every key that looks like an autoscaling key but that
// nothing reads, and of an old spelling that loses to the new one.
func (r *reader) checkSpelling() {
	for written, value := range r.annotations {
		if k := keySpelt(written); k != nil {
			if winner, other, _ := k.find(r.annotations); other != value {
				r.warnings = append(r.warnings, newProblem(NoEffect, written, value,
					fmt.Sprintf("has no effect, because %s is set too", winner)))
			}
		} else if k := keyMeant(written); k != nil {
			r.warnings = append(r.warnings, newProblem(Misspelt, written, value,
				fmt.Sprintf("has no effect, because there is no such key. Did you mean %s: %s?", k.spellings[0], k.example)))
		} else if why := knownStray(written); why != "" {
			r.warnings = append(r.warnings, newProblem(NoEffect, written, value, why))
		} else if strings.HasPrefix(written, Prefix) {
			r.warnings = append(r.warnings, newProblem(NoEffect, written, value,
				"has no effect here: this version of Headroom does not know the key"))
		}
	}
}

// keyMeant returns the key that written is a near miss of, or nil.
func keyMeant(written string) *key {
	if len(written) > maxKeyBytes {
		return nil
	}
	group, name, ok := strings.Cut(written, "/")
	if !ok {
		group, name = "", strings.TrimPrefix(written, autoscaling.GroupName+".")
	}
	if distance(group, autoscaling.GroupName) <= 3 {
		return nearestKey(name)
	}
	// Under another prefix a name such as "class" may well be another tool's,
	// so only a name that is plainly ours counts.
	related := group == "" || strings.HasSuffix(group, "knative.dev") || strings.Contains(group, Class)
	if k := keysByLetters()[letters(name)]; related && k != nil && (k.scope == ours || k.scope == anyClass) {
		return k
	}
	return nil
}

// keysByLetters spares Serving's own annotations, which every Revision has, a search for the nearest key.
var keysByLetters = sync.OnceValue(func() map[string]*key {
	byLetters := map[string]*key{}
	for _, k := range keys {
		byLetters[letters(k.name)] = k
	}
	return byLetters
})

// nearestKey allows about one slip in six letters, and words in the wrong order.
func nearestKey(name string) *key {
	var nearest *key
	least := maxKeyBytes
	for _, k := range keys {
		d := min(distance(name, k.name), distance(sortWords(name), sortWords(k.name)))
		if d < least && d <= min(3, 1+len(k.name)/6) {
			nearest, least = k, d
		}
	}
	return nearest
}

func sortWords(name string) string {
	return strings.Join(slices.Sorted(strings.SplitSeq(name, "-")), "-")
}

var separators = strings.NewReplacer("-", "", "_", "", ".", "", " ", "")

// letters leaves out case and separators.
func letters(text string) string { return separators.Replace(tidy(text)) }

// distance counts the edits to the letters.
func distance(a, b string) int { return levenshtein.ComputeDistance(letters(a), letters(b)) }

// classMeant returns the class that written is a near miss of, or "". Classes
// are compared exactly, so with any slip no autoscaler takes the Revision.
func classMeant(written string) string {
	classes := []string{Class, autoscaling.KPA, autoscaling.HPA}
	if slices.Contains(classes, written) || len(written) > maxValueBytes {
		return ""
	}
	first, _, _ := strings.Cut(tidy(written), ".")
	if distance(first, Class) <= 2 || strings.Contains(tidy(written), Class) {
		return Class
	}
	for _, class := range classes[1:] {
		if strings.HasPrefix(class, first+".") && (first == tidy(written) || distance(written, class) <= 3) {
			return class
		}
	}
	return ""
}
