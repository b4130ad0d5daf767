# observe shadows every Service, and changes nothing of Serving's or of a tenant's.
# full also scales the Services of class headroom.
mode: observe

# Where Knative Serving runs.
servingNamespace: knative-serving

# A released chart names each image by its digest.
images:
  controller: ko://github.com/headroom-autoscaler/headroom/cmd/controller
  webhook: ko://github.com/headroom-autoscaler/headroom/cmd/webhook
  relay: ko://github.com/headroom-autoscaler/headroom/cmd/relay
  cli: ko://github.com/headroom-autoscaler/headroom/cmd/kn-headroom

# As in a pod: [{name: mirror}]. The relay needs the same Secrets in Serving's namespace.
imagePullSecrets: []

# Defaults for every Revision: annotations without autoscaling.knative.dev/, as in scale-buffer: "1".
defaults: {}

controller:
  replicas: 2
  resources:
    requests: {cpu: 50m, memory: 100Mi}
    limits: {memory: 2Gi}
  # Each part also takes nodeSelector, tolerations, affinity, topologySpreadConstraints,
  # priorityClassName, podLabels and podAnnotations. With no affinity, replicas prefer different nodes.

  # Marks idle pods with pod-deletion-cost just before a scale-in.
  spareBusyPods: true
  # Gives every sleeping Revision a pod while an activator is well but unheard.
  wakeWhenUnheard: true
  # The rate limit of each API client.
  kubeAPIQPS: 200
  # Go's garbage collection target.
  gogc: 50
  # The keys of config-leader-election and config-observability. A change restarts the controllers.
  leaderElection: {}
  observability: {}

webhook:
  replicas: 2
  resources:
    requests: {cpu: 20m, memory: 40Mi}
    limits: {memory: 512Mi}

# The keys of config-boost.
boost: {}

# Placement that is not set here follows the stock autoscaler's.
relay:
  # false leaves the selector of Serving's Service autoscaler to you.
  manageSelector: true
  # false removes the two NetworkPolicies in Serving's namespace.
  networkPolicies: true

# A Job that runs before an uninstall, and before a change to observe. It refuses while Headroom
# scales any Service, and otherwise restores Serving. It is placed as the controller is.
detach:
  enabled: true

monitoring:
  # These two need the Prometheus Operator.
  serviceMonitor: {enabled: false, labels: {}, interval: 30s}
  rules: {enabled: false, labels: {}}
  # A ConfigMap for Grafana's sidecar.
  dashboard:
    enabled: false
    labels: {grafana_dashboard: "1"}
