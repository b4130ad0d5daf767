package demand

import (
	"math"
	"time"
)

const (
	// serviceMemory is about how many completions the service time rests on.
	serviceMemory = 200
	// storedMemory is the fewest seconds that a stored service time rests on. A
	// second may hold two reports or none, which would swing that of a busy Revision.
	storedMemory = 60
	// trusted is the completions behind a service time that is worth storing.
	trusted = 16
	// deviations is how many standard deviations from what was expected a count must be to mean something.
	deviations = 2
	// Seeing no event puts the expected number below unseen, 19 times in 20.
	unseen = 3
	// queueMemory is about how many completions, and at least how many seconds, the throughput of a queue rests on.
	queueMemory, queueSeconds = 30, 4
	// refuting is how many times slower than usual a queue must move for the usual service time to be set aside.
	refuting = 1.5
	// stalledAfter is the busy slot-seconds with no completion after which requests may be of any length.
	stalledAfter = 1.5
	// longestService keeps a stored service time within a time.Duration.
	longestService = 24 * time.Hour
)

// serviceTime learns how long a request holds a slot: busy slot-seconds over completions.
//
// Nobody reports completions. They are the arrivals that are no longer in
// flight, counted late rather than early, so that an error makes requests look long.
// A caller who gives up looks just like one, so a queue can prove that requests
// are long, but not that they are shorter than was thought.
type serviceTime struct {
	// recent is for decisions, and lasting is to be stored.
	recent, lasting tally
	// paired is recent, but each second's completions go with the slots that were busy in the second before.
	// A load that begins with a queue would otherwise leave its first second with no completion for as long as that lasts.
	paired tally
	// pings is the lone requests that the others leave out.
	pings tally
	// previous is the second before; gap is set if a source was missing from it.
	previous second
	gap      bool
	// balance, never above 0, is what must be made up before a completion is sure.
	balance float64
	// queued is the last seconds of the present queue, in which every slot was
	// busy, and slowest the highest service time that they have proved.
	queued  tally
	slowest float64
	// running is the slots that were busy in the second before.
	running float64
	// moved is set if a request has lately ended during the present queue.
	moved bool
}

// tally is busy slot-seconds and completions, with the older ones fading.
type tally struct{ busy, completed float64 }

func (t *tally) add(busy, completed, keep float64) {
	t.busy, t.completed = (t.busy+busy)*keep, (t.completed+completed)*keep
}

// seconds is the service time, erring long; +Inf with few completions.
func (t *tally) seconds() float64 {
	if sure(t.completed) <= 0 || t.busy <= 0 {
		return math.Inf(1)
	}
	return t.busy / sure(t.completed)
}

// sure is a count of completions less two standard deviations.
func sure(completed float64) float64 { return completed - deviations*math.Sqrt(completed) }

// atMost is the highest expected count that is likely to have given this many completions.
func atMost(completed float64) float64 { return completed + math.Sqrt(completed) + 1 }

// observe takes in a second that had running requests in slots, after arrivals at a rate.
// It returns the requests that have left.
func (v *serviceTime) observe(s second, running, rate float64) (done float64) {
	v.balance += v.previous.arrivals - (s.concurrency - v.previous.concurrency)
	if v.gap || !s.complete {
		v.balance = -s.arrivals // They may all be in flight already.
	}
	done = max(v.balance, 0)
	if v.balance -= done; s.flow == (flow{}) {
		v.balance = 0
	}
	lone := v.previous.lone && s.lone
	v.previous, v.gap = s, !s.complete
	// With no ready pod, a request that leaves has given up, and says nothing of its length.
	if !s.complete || s.ready == 0 {
		v.running = 0
		return done
	}
	before := v.running
	v.observeQueue(s, running, done, rate)
	// A few pings say nothing of real requests, and are too short to time.
	keep := 1 / (1 + done/serviceMemory)
	if lone {
		v.pings.add(running, done, keep)
		return done
	}
	v.recent.add(running, done, keep)
	v.paired.add(before, done, keep)
	v.lasting.add(running, done, max(keep, 1-1.0/storedMemory))
	return done
}

// observeQueue follows the throughput while every slot is busy.
func (v *serviceTime) observeQueue(s second, running, done, rate float64) {
	// A slot that has just begun to serve cannot have ended a request yet.
	fresh := max(0, running-v.running)
	v.running = running
	if s.concurrency <= running {
		v.queued, v.slowest, v.moved = tally{}, 0, false
		return
	}
	v.moved = done >= 0.5 || v.moved && v.queued.completed >= 0.5
	v.queued.add(running, done+fresh, max(1/(1+(done+fresh)/queueMemory), 1-1.0/queueSeconds))
	// Completions are counted late, so half of a rise in arrivals may be among them.
	v.slowest = max(v.slowest, v.queued.busy/atMost(v.queued.completed+max(0, v.balance+s.arrivals-rate)/2))
}

// usual is the service time in seconds, erring long; +Inf with few completions.
func (v *serviceTime) usual() float64 { return v.recent.seconds() }

// mean is the service time with no margin, once there are completions enough to do without one.
// While it rests on a stored time, which has a margin of unknown size, it errs short.
func (v *serviceTime) mean() float64 {
	if v.recent.completed < trusted {
		return v.usual()
	}
	return v.paired.busy / v.paired.completed
}

// settled is the mean once a few requests have ended, or that of pings if there is nothing else; 0 is not known.
// Of many in flight the short ones end first, so it waits for more of those.
func (v *serviceTime) settled(inFlight float64) float64 {
	for _, t := range [...]*tally{&v.paired, &v.pings} {
		if t.completed >= min(max(inFlight, trusted/2), serviceMemory/4) {
			return t.busy / t.completed
		}
	}
	return 0
}

// proven is the usual service time, unless the present queue has moved too slowly for it.
func (v *serviceTime) proven() float64 { return max(v.usual(), v.slowest) }

// believed is the service time to plan with; +Inf with few completions.
func (v *serviceTime) believed() float64 {
	switch {
	case v.slowest <= refuting*v.usual():
		return v.proven()
	case !v.moved && v.queued.busy >= stalledAfter:
		return math.Inf(1)
	}
	return max(v.slowest, v.queued.busy/max(sure(v.queued.completed), (v.queued.completed+1)/2))
}

// least is a service time that the requests seen so far almost surely reach.
func (v *serviceTime) least() float64 {
	return max(v.slowest, v.recent.busy/(v.recent.completed+unseen))
}

// likely is the service time to tell a user; 0 is not known.
func (v *serviceTime) likely() time.Duration {
	t := v.recent
	if v.slowest > v.usual() {
		t = v.queued
	}
	if t.completed < 1 || math.IsInf(v.usual(), 1) {
		return 0
	}
	return toDuration(t.busy / t.completed)
}

func toDuration(seconds float64) time.Duration {
	return time.Duration(min(seconds, longestService.Seconds()) * float64(time.Second))
}

// learned is the service time to store; 0 is not known.
func (v *serviceTime) learned() time.Duration {
	if v.lasting.completed < trusted {
		return 0
	}
	return toDuration(v.lasting.seconds())
}

// assume takes in a stored service time, unless more is known already.
func (v *serviceTime) assume(d time.Duration) {
	if d > 0 && v.recent.completed < trusted {
		v.recent = tally{d.Seconds() * sure(trusted), trusted}
		v.lasting, v.paired = v.recent, v.recent
	}
}
