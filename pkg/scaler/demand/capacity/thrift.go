package capacity

import "math"

const (
	// Before another trial, the pods run for payback times the pod time that the last one wasted. Each failure doubles that.
	payback = 10
	// longestRest bounds that wait, in seconds.
	longestRest = 6 * 3600
	// leavingSeconds is what a failed trial costs for each pod beyond what was counted: its pods take time to go.
	leavingSeconds = 60
	// allowedSeconds and two pod starts is how long pods may be added with nothing to show for them.
	allowedSeconds = 300
)

// thrift keeps what trials waste to a small share of a Revision's pods.
type thrift struct {
	// spent is the pod-seconds that have been added with nothing to show for them yet.
	spent float64
	// rest is the seconds until a trial may add pods again.
	rest     float64
	failures int
}

func (t *thrift) tick()        { t.rest = max(0, t.rest-1) }
func (t *thrift) allows() bool { return t.rest == 0 }

// spend counts a second of added pods, and reports whether that is beyond the allowance for some pods.
func (t *thrift) spend(added int32, pods, startSeconds float64) bool {
	t.spent += float64(added)
	return t.spent > pods*(allowedSeconds+2*startSeconds)
}

// fail takes in that pods did not help. Unless they were asked for, they came for the load, and the lesson was free.
func (t *thrift) fail(pods float64, asked bool) {
	if !asked {
		t.rest = max(t.rest, t.wait(leavingSeconds))
		return
	}
	t.spent += leavingSeconds * pods
	t.repay(pods)
	t.failures++
}

// repay holds trials back for what was spent on a Revision of some pods.
func (t *thrift) repay(pods float64) {
	t.rest, t.spent = min(t.rest+t.wait(t.spent/pods), longestRest), 0
}

func (t *thrift) wait(wasted float64) float64 {
	return min(math.Ldexp(payback*wasted, t.failures), longestRest)
}
