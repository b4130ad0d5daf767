package demand

// pingSeconds is the most seconds in which one brief request shows: its
// announcement, the report that follows, and the one in which it may end.
const pingSeconds = 3

// pings recognises lone, brief requests, such as health checks. An activator
// announces each as a whole request in flight, which would start a spare pod that
// is cancelled a window later.
type pings struct {
	// spell is how many seconds the present load has lasted.
	spell int
	// likely is set if the last spell was a ping.
	likely bool
}

func (p *pings) observe(s second) {
	switch {
	case s.flow != flow{}:
		p.spell++
	case p.spell > 0:
		*p = pings{likely: p.spell <= pingSeconds}
	}
}

// discount keeps what is probably another ping from adding a pod. assumed says
// that no report has timed it yet. A request that lasts counts in its second report.
func (p *pings) discount(d *Estimate, newest flow, assumed bool) {
	brief := newest.concurrency < 1 || newest.concurrency == 1 && assumed
	if p.likely && p.spell < pingSeconds && brief && newest.rate <= 1 && d.Need == 1 {
		d.Need, d.Present, d.Passing, d.Held = 0, 0, d.Newest, d.Pods
	}
}
