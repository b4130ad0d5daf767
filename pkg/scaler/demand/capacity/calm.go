package capacity

// Answers that are not slow are summed up over calmSeconds and calmRequests.
const calmSeconds, calmRequests = 120, 200

// calm is the times in which answers were not slow.
type calm struct {
	// open is the present one, latest the one before, and busiest the one in which each pod had most requests.
	open, latest, busiest spell
}

// observe takes in a spell, and returns a time once it is long enough.
func (c *calm) observe(s spell) (spell, bool) {
	if c.open.add(s); c.open.seconds < calmSeconds || c.open.ended < calmRequests {
		return spell{}, false
	}
	c.end()
	if c.busiest.seconds == 0 || c.latest.pressure() > c.busiest.pressure() {
		c.busiest = c.latest
	}
	return c.latest, true
}

func (c *calm) end() {
	if c.open.seconds >= judgedSeconds {
		c.latest = c.open
	}
	c.open = spell{}
}

// managed is the most requests a second that a pod has been seen to answer, of a kind that takes some seconds or longer.
func (c *calm) managed(answer float64) (most float64) {
	for _, s := range [...]*spell{&c.busiest, &c.latest} {
		if s.seconds > 0 && answer <= alike*s.longest() {
			most = max(most, s.throughput())
		}
	}
	return most
}

// excuses reports whether pods have taken the pressure of a trial's onset before, with the answers that they give now.
// The trouble then lay elsewhere, and happened to pass as the pods came. That can be said only once for each calm time.
func (c *calm) excuses(onset, answer float64) bool {
	if c.managed(answer) < full*onset {
		return false
	}
	*c = calm{}
	return true
}
