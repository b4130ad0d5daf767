package originals

import (
	"encoding/json"
	"fmt"
	"maps"

	"knative.dev/serving/pkg/apis/autoscaling"
)

// Key holds the values that an override replaced. It has Serving's
// prefix because a change to any other annotation of a Revision restarts its pods.
const Key = autoscaling.GroupName + "/headroom-originals"

const version = 1

// record is the format of Key's value.
type record struct {
	Version int               `json:"v"`
	Changes map[string]change `json:"changes"`
}

// change is one annotation's values; an empty one is absent.
type change struct {
	Was string `json:"was,omitempty"`
	Set string `json:"set,omitempty"`
}

// read returns as much of a record as can be read, and whether that is all of it.
// Whoever may edit a Revision may have written the text.
func read(text string) (r record, whole bool) {
	err := json.Unmarshal([]byte(text), &r)
	return r, err == nil && r.Version == version
}

// Of returns a copy of a Revision's annotations as they would be with no
// override. A value that somebody has changed since it was set is theirs, and
// stays. So does one whose record cannot be read.
func Of(annotations map[string]string) map[string]string {
	original := map[string]string{}
	maps.Copy(original, annotations)
	delete(original, Key)
	undo(original, annotations, annotations[Key])
	return original
}

// undo puts in original what a record holds for each value that is still as it was set.
func undo(original, live map[string]string, text string) {
	saved, _ := read(text)
	for _, key := range rewritten {
		if c, ok := saved.Changes[key.Key()]; ok && live[key.Key()] == c.Set {
			put(original, key, c.Was)
		}
	}
}

// Mend returns annotations whose record agrees with a known one on each value
// that is still as that one set it, whatever has been done to the record since.
func Mend(annotations map[string]string, known string) map[string]string {
	if known == "" || annotations[Key] == known {
		return annotations
	}
	original, mended := Of(annotations), map[string]string{}
	undo(original, annotations, known)
	maps.Copy(mended, annotations)
	delete(mended, Key)
	save(mended, original)
	return mended
}

// Loss says what a record that cannot be read means. It is empty for any other, and for none.
func Loss(annotations map[string]string) string {
	text, held := annotations[Key]
	if _, whole := read(text); whole || !held {
		return ""
	}
	return fmt.Sprintf("%s could not be read, so its present bounds count as its own: check min-scale and max-scale. It held %.300q", Key, text)
}

// save records in want how it differs from original.
func save(want, original map[string]string) {
	saved := record{Version: version, Changes: map[string]change{}}
	for _, key := range rewritten {
		if c := (change{original[key.Key()], want[key.Key()]}); c.Was != c.Set {
			saved.Changes[key.Key()] = c
		}
	}
	if len(saved.Changes) > 0 {
		text, _ := json.Marshal(saved) //nolint:errchkjson // Strings and integers cannot fail.
		want[Key] = string(text)
	}
}
