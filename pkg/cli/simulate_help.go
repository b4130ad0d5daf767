package cli

const simulateHelp = `Replay traffic through Headroom's own decision code and, with --compare kpa,
through Knative's own autoscaler. It needs no cluster unless you name a SERVICE,
whose settings and pod start time it then reads. Results depend on --start-time
more than on any other flag, so measure yours. A bare time is seconds.

It refuses metric cpu and leaves out extra-metrics, as a list of requests says
nothing of those. ScaleOverrides and ScaleBudgets apply to Headroom's run only.

The app: a trace's duration is the time on an idle pod, and by default a full pod
is as quick. With --cores 2, six requests take three times as long, and with
--slowdown 12%, 1.6 times. Then read the latency and not the wait, and take the
durations from a quiet time.

Deploys: every Revision has the template's settings, and the Service's traffic
split and progress deadline apply. A node that --node-time has added goes once it
has been empty for ten minutes.

Several Services: name each in its --trace. They share one clock, --room, and the
budgets' limits on pods and extended resources; limits on cpu and memory do not
count. Traces that are over an hour apart each begin at the start. One Service is
held to a budget if its trace names it, or it has a split, a deploy or --room.

With -o json, "input" says how the traffic was read, and each of "runs" has:

  podSeconds      Each pod's time from its creation until it is gone. podHours,
                  gpuHours and cost are the same in hours, and at --price.
  podStarts       Pods created, not counting those of --pods
  coldStarts      Requests that found no ready pod, and none waiting for one
  waitSeconds     From a request's arrival until a pod starts serving it, lost
                  requests included. Percentiles are by nearest rank.
  latencySeconds  From its first arrival until it is answered or lost
  unserved        Requests that were still waiting at the end
  timedOut        Those that were still waiting at the Service's timeout
  gaveUp          Those whose callers left, by --patience or --client-timeout
  retries         Times that callers sent again. In every other total, a request
                  and its retries are one.
  timeline        For each second: load, waiting, desired, ready, pods, and the
                  rule that decided. The KPA's is inferred from its behaviour.
                  Load is reported once a second, so desired follows a second late.
  revisions       Figures and a timeline for each Revision, where there is a
                  split, a deploy, --room or a budget

With several Services, "runs" is their sum and "services" has each by itself.`
