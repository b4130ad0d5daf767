package allocate

// Tier says how urgent a pod is. Each tier is served before the next.
type Tier uint8

const (
	// Pinned pods are not given up for anything.
	Pinned Tier = iota
	// Floor is min-scale and its like.
	Floor
	// Demand is the pods that the load needs now.
	Demand
	// Overlap is the pods for load that another Revision claims too, as in a deploy.
	Overlap
	// Buffer is the spare pods that the user has asked for.
	Buffer
	// Held is the pods for a past peak or a passing one, and those that a delay or a velocity keeps.
	Held
	// Surplus is the pods that no traffic reaches, or that may turn out not to work.
	Surplus

	tiers
)

// Claim is the pods that a Revision would have if there were room.
type Claim struct {
	// UpTo is, for each Tier, the pods of that tier and of all before it.
	UpTo [tiers]int32
	// Busy is the part of its Demand that requests fill. The rest is its utilization margin.
	Busy int32
}

// Want is all the pods that it claims.
func (c *Claim) Want() int32 { return c.UpTo[Surplus] }

// Raise claims at least so many pods at a tier or before it.
func (c *Claim) Raise(t Tier, pods int32) {
	for ; t < tiers; t++ {
		c.UpTo[t] = max(c.UpTo[t], pods)
	}
}

// Lower claims at most so many pods at a tier or before it. The others fall to the next tier, if there is one.
func (c *Claim) Lower(t Tier, pods int32) {
	for before := range t + 1 {
		c.UpTo[before] = min(c.UpTo[before], pods)
	}
	c.Busy = min(c.Busy, c.UpTo[Demand])
}

// Bid is a Revision's Claim, and the answer to it.
type Bid struct {
	Name  string
	Claim Claim
	// Asked is the highest count that the Deployment has or may be about to have.
	Asked int32
	// Unseen is the pods that were given up so soon after they were asked for
	// that they may exist without having been seen.
	Unseen int32

	Allowance Allowance
}

// Allowance is how a limit holds a Revision back. The zero value is not at all.
type Allowance struct {
	// By names the limit.
	By string
	// Share is the pods that are the Revision's due. Grant is those that it may
	// ask for now, which is fewer while others' pods are still leaving.
	Share, Grant int32
}
