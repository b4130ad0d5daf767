# What Serving must be told of this cluster. A test that needs another setting arranges it.
apiVersion: v1
kind: ConfigMap
metadata: {name: config-deployment, namespace: knative-serving}
data:
  # Only the node can reach the registry.
  registries-skipping-tag-resolving: localhost:5000
  queue-sidecar-image: ko://knative.dev/serving/cmd/queue
---
apiVersion: v1
kind: ConfigMap
metadata: {name: config-network, namespace: knative-serving}
data:
  ingress-class: traefik.ingress.networking.knative.dev
