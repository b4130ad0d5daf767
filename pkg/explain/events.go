package explain

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// ScaledReason is the reason of the event for a change of count.
const ScaledReason = "Scaled"

// Recall adds, from Scaled events, the changes since a time that are older
// than the controller's memory. Kubernetes folds repeats of one message into
// one event, of which only the first and the last have a time, and many
// different messages into one that tells only the last.
func (r *Revision) Recall(events []corev1.Event, since time.Time) {
	if r.ChangesFrom == nil {
		return
	}
	for i := range events {
		e := &events[i]
		message, combined := strings.CutPrefix(e.Message, "(combined from similar events): ")
		change, ok := parseScaled(message)
		if !ok || e.Reason != ScaledReason || e.InvolvedObject.Name != r.Name {
			continue
		}
		times := []time.Time{e.LastTimestamp.Time}
		if !combined && !e.FirstTimestamp.Equal(&e.LastTimestamp) {
			times = append(times, e.FirstTimestamp.Time)
		}
		for _, at := range times {
			// An event's time is rounded down to the second.
			if change.Time = at.UTC(); !at.Before(since) && at.Add(time.Second).Before(*r.ChangesFrom) {
				r.Changes = append(r.Changes, change)
			}
		}
	}
	slices.SortStableFunc(r.Changes, func(a, b Change) int { return a.Time.Compare(b.Time) })
}

const scaledFormat = "From %d to %d pods, decided by %s"

// ScaledMessage is the message of the event for a change of count.
func ScaledMessage(from, to int32, rule string) string {
	return fmt.Sprintf(scaledFormat, from, to, rule)
}

func parseScaled(message string) (c Change, ok bool) {
	_, err := fmt.Sscanf(message, scaledFormat, &c.From, &c.To, &c.Rule)
	return c, err == nil
}
