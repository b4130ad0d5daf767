// Package demand merges what activators and pods report about one Revision, and estimates the pods that this load needs.
//
// A Meter cuts the reports into seconds. One observer finds in them the arrivals, the completions, the
// queue, the service time and the pods on their way. One estimator then asks for the higher of
//
//	level + margin              the load that there would be if nothing waited, and room for its ups and downs
//	keep up + backlog / drain   the slots for the arrivals, and for the work that a pod ordered now will find
//
// and holds that for a while. The settings decide these terms, and nothing else:
//
//	         by default                           under a goal, as its Tuner finds
//	level    the mean of the window               a mean of 8 s to 30 min, or a fixed fleet
//	margin   what the target utilization leaves   so many times the square root of the level
//	backlog  counts at once                       counts once a request is late
//	drain    10 s and a fifth of a pod's start    twice a pod's start, or twice the wait allowed
//	hold     one or two windows                   a pod's start, or a few
//
// For pods that slow as they fill, the same estimator also sizes the arrivals, against what a pod has been found to manage.
//
// It is pure. Time is an argument: a duration since any fixed origin on a monotonic clock.
package demand
