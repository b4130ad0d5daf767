# A Prometheus configuration that scrapes every controller and relay, from inside the cluster.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: headroom
    dns_sd_configs:
      - {type: A, port: 9090, refresh_interval: 15s, names: [headroom-metrics.headroom-system.svc.cluster.local]}
      - {type: A, port: 9091, refresh_interval: 15s, names: [headroom-relay-metrics.knative-serving.svc.cluster.local]}
