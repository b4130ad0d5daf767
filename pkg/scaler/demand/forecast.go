package demand

import "math"

const (
	// A rise is looked for over four blocks of seconds. A step shows in at most two of the differences between them, so it is no rise.
	blocks = 4
	// A rise begins at riseFoot of the window's arrivals or more, which the front of a burst after a lull does not. It reaches riseTop times where it began.
	riseFoot, riseTop = 0.5, 1.5
	// unevenness is how much of the spread between the blocks' differences is taken off the least of them.
	unevenness = 0.1
	// A rise is lagBlocks old when it is seen. It is carried on for at most aheadBlocks, and adds at most mostGain times the load.
	lagBlocks, aheadBlocks, mostGain = 1.5, 12, 2
	// The activator uses a pod once it listens, which may be probeSeconds before the kubelet calls it ready.
	probeSeconds = 10
)

// blockSeconds has the paces at which rises are looked for: a steep one shows in seconds, and a gentle one in minutes.
var blockSeconds = [...]int{3, 9, 27, 81}

// forecast tells by how much a load that keeps rising will have grown.
type forecast struct {
	paces   [len(blockSeconds)]pace
	seconds int
}

type pace struct {
	// means is oldest first. sum is of the seconds since the last.
	means [blocks]flow
	sum   flow
	// growth is the share by which each measure rises in a block; 0 if it does not.
	growth flow
}

// observe takes in a second. usual is the mean of the last span seconds.
func (f *forecast) observe(load, usual flow, span int) {
	f.seconds++
	for i, seconds := range blockSeconds {
		p := &f.paces[i]
		if p.sum = p.sum.plus(load); f.seconds%seconds != 0 {
			continue
		}
		copy(p.means[:], p.means[1:])
		p.means[blocks-1], p.sum, p.growth = p.sum.times(1/float64(seconds)), flow{}, flow{}
		m, from := &p.means, p.means[0]
		if f.seconds < blocks*seconds || from.rate < riseFoot*usual.rate {
			continue
		}
		if blocks*seconds < span {
			from = from.atLeast(usual) // A few seconds may be low by chance.
		}
		// A rise is of a request in flight at the least, or of more arrivals than chance gives.
		from = from.times(riseTop).atLeast(from.plus(flow{1, deviations * math.Sqrt(from.rate/float64(seconds))}))
		p.growth.rate = growth(from.rate, m[0].rate, m[1].rate, m[2].rate, m[3].rate)
		p.growth.concurrency = growth(from.concurrency, m[0].concurrency, m[1].concurrency, m[2].concurrency, m[3].concurrency)
	}
}

// growth is of four means, whose last must reach top.
func growth(top, a, b, c, last float64) float64 {
	least, most := min(b-a, c-b, last-c), max(b-a, c-b, last-c)
	if least <= 0 || last < top {
		return 0
	}
	return max(0, least-unevenness*(most-least)) / last
}

// gain is the share by which the load will have grown in some seconds, going by blocks of leastBlock seconds or more.
//
// Load that grows with no more arrivals is requests that last, such as websockets. They
// may end at any time, so that is carried on for no longer than it has been seen.
func (f *forecast) gain(seconds float64, leastBlock int) (most float64) {
	for i, block := range blockSeconds {
		if block < leastBlock {
			continue
		}
		g, ahead := f.paces[i].growth, seconds/float64(block)
		if most = max(most, g.rate*min(ahead+lagBlocks, aheadBlocks)); seconds-probeSeconds <= float64(blocks*block) {
			most = max(most, g.concurrency*(min(ahead, blocks)+lagBlocks))
		}
	}
	return min(most, mostGain)
}
