package goal

import "math"

// keepAlives are the times, in seconds, for which pods may be kept with no request.
var keepAlives = [...]float64{15, 30, 60, 120, 240, 480, 900, 1800, 3600}

// coldShare is how much of the goal cold starts may use.
const coldShare = 1.0 / 3

// keepAlive learns how long to keep pods with no request: just long enough
// that cold starts leave most of the goal to the other requests.
type keepAlive struct {
	// seconds is the choice, and idle the time since a request was in flight.
	seconds, idle float64
	// For each keep-alive, coldFor is the seconds until the pod that it would be
	// starting is ready, and spent is what its cold starts would have spent.
	coldFor, spent [len(keepAlives)]float64
	// requests fades as spent does, and so does busySeconds, which had a request in flight.
	requests, busySeconds float64
}

func (k *keepAlive) observe(g Goal, s Second, startTime float64) {
	for i, limit := range keepAlives {
		if s.Arrivals > 0 && k.idle > limit {
			k.coldFor[i] = startTime + 1
		}
		if k.coldFor[i] > 0 {
			k.coldFor[i] = max(0, k.coldFor[i]-1)
			k.spent[i] += s.Arrivals * g.spent(k.coldFor[i])
		}
	}
	k.requests += s.Arrivals
	if k.idle++; s.InFlight > 0 || s.Arrivals > 0 {
		k.idle = 0
		k.busySeconds++
	}
}

func (k *keepAlive) fade(seconds, requests float64) {
	keep := math.Exp(-min(seconds/trialSeconds, requests/(2*PeriodRequests)))
	k.requests, k.busySeconds = k.requests*keep, k.busySeconds*keep
	for i := range k.spent {
		k.spent[i] *= keep
	}
}

// choose takes the shortest that fits. A gap longer than any so far may yet come,
// so each is charged for more cold starts than were seen: one more at a minute.
func (k *keepAlive) choose(g Goal, startTime, allowed float64) {
	followers := k.requests / max(k.busySeconds, 1) * startTime
	cold := g.spent(startTime) + followers*g.spent(startTime/2)
	for i, limit := range keepAlives {
		if k.seconds = limit; limit >= startTime && k.spent[i]+cold*60/limit <= coldShare*allowed*max(k.requests, 30) {
			return
		}
	}
}

func (k *keepAlive) asleep() bool { return k.idle > k.seconds }
