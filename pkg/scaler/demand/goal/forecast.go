package goal

import "math"

// average is a mean in which older seconds fade. A young one is the plain mean of what it has seen.
type average struct{ value, seconds float64 }

func (a *average) add(x, seconds, span float64) {
	a.seconds = min(a.seconds+seconds, span)
	if a.value += (x - a.value) * min(1, seconds/a.seconds); a.value < dust {
		a.value = 0
	}
}

// method is one way to tell the load at the moment when a pod ordered now will be ready.
type method struct {
	// span is how many seconds it looks back.
	span float64
	// trend carries the mean forward at the pace at which it moves.
	trend bool
}

var methods = [...]method{{span: 8}, {span: 40}, {span: 200}, {span: 1800}, {span: 100, trend: true}, {span: 900, trend: true}}

// forecast is the state of one method.
type forecast struct {
	mean, meanOfMeans average
	// load is what it expects, and spread the unit of a margin above that.
	load, spread float64
}

// observe takes in some seconds of one load.
func (f *forecast) observe(m method, load, seconds, startTime float64) {
	f.mean.add(load, seconds, m.span)
	f.load = f.mean.value
	if m.trend {
		f.meanOfMeans.add(f.mean.value, seconds, m.span)
		f.load = max(f.load/2, f.load+(f.load-f.meanOfMeans.value)*(1+startTime/m.span))
	}
	// Independent arrivals vary by the square root of their load, so one margin
	// suits both night and day. Large loads also vary by a twentieth of themselves.
	f.spread = math.Sqrt(f.load + f.load*f.load/400)
}

// peakSeconds is how slowly the highest load fades.
const peakSeconds = 2 * 3600

// outlook is all that is expected of the load.
type outlook struct {
	forecasts [len(methods)]forecast
	peak      float64
}

func (o *outlook) observe(load, seconds, startTime float64) {
	o.peak = max(load, o.peak*math.Exp(-seconds/peakSeconds))
	for i, m := range methods {
		o.forecasts[i].observe(m, load, seconds, startTime)
	}
}

// most is the slots that the highest load seen can justify, however badly the goal was missed.
func (o *outlook) most() float64 { return 1.1*o.peak + math.Sqrt(o.peak) }
