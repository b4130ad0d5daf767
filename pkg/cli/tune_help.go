package cli

const tuneHelp = `Search for the cheapest annotations that meet a goal on your traffic, and print
them beside today's settings and beside the KPA after the same search. The result
is the best that was found, and suits traffic like the trace's. It models one
Service as simulate does, and ignores ScaleOverrides and ScaleBudgets.

It searches target-utilization-percentage, window, scale-down-delay and min-scale;
for Headroom also scale-buffer, scale-up-delay, scale-up-velocity and prewarm; and
for the KPA, panic-threshold-percentage. max-scale is obeyed but never searched,
because a ceiling fitted to one trace fails on a busier day. The row for
target-wait or target-latency is the goal itself as an annotation, which has not
seen the trace beforehand.

A pod that takes more requests than its target makes none wait, so fewer pods
would look free. For such a Service only min-scale and scale-down-delay are
searched (keepsTarget in the JSON), unless you give --cores or --slowdown and a
latency goal.

The winner is checked on the requests that --hold-out kept from the search. If it
misses there, the cheapest settings that meet the goal on both parts are offered.
Settings that lose over 1% of the requests, or miss a deploy's progress deadline,
meet no goal. If none meet it, the command fails; the cause is often the first cold
start, so add --pods. A trace of under ten minutes, or five pod starts, is too
short to recommend from (tooShort).`
