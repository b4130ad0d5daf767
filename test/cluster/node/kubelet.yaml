apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
failCgroupV1: false
failSwapOn: false
oomScoreAdj: 0
volumePluginDir: /run/volume-plugins

tlsCertFile: "@STATE@/pki/kubelet.crt"
tlsPrivateKeyFile: "@STATE@/pki/kubelet.key"
authentication:
  x509: {clientCAFile: "@STATE@/pki/ca.crt"}

clusterDNS: ["@NODE_IP@"]
clusterDomain: cluster.local
resolvConf: ""

# Many pods start at once.
maxPods: 250
kubeAPIQPS: 300
kubeAPIBurst: 600
registryPullQPS: 0
serializeImagePulls: false

# The disk is the host's: neither measure it nor act when it fills.
localStorageCapacityIsolation: false
imageGCHighThresholdPercent: 100
volumeStatsAggPeriod: 1h
containerLogMonitorInterval: 2m
evictionHard: {nodefs.available: "0%", nodefs.inodesFree: "0%", imagefs.available: "0%"}

# Tests kill the same container several times.
featureGates: {KubeletCrashLoopBackOffMax: true}
crashLoopBackOff: {maxContainerRestartPeriod: 10s}
