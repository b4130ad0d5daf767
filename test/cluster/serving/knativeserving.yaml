# What the Knative Operator is asked for: Serving's core, with the images that were built here, and none of its ingresses.
apiVersion: v1
kind: Namespace
metadata: {name: knative-serving}
---
apiVersion: operator.knative.dev/v1beta1
kind: KnativeServing
metadata: {name: knative-serving, namespace: knative-serving}
spec:
  version: "@RELEASE@"
  # The Operator's own copies. Its other two, the HPA class and the migration jobs, would need more images.
  manifests:
    - URL: /var/run/ko/knative-serving/@RELEASE@/1-serving-crds.yaml
    - URL: /var/run/ko/knative-serving/@RELEASE@/2-serving-core.yaml
  ingress:
    istio: {enabled: false}
  registry:
    override:
      activator: ko://knative.dev/serving/cmd/activator
      autoscaler: ko://knative.dev/serving/cmd/autoscaler
      controller: ko://knative.dev/serving/cmd/controller
      queue-proxy: ko://knative.dev/serving/cmd/queue
      webhook: ko://knative.dev/serving/cmd/webhook
  # The ConfigMaps of settings.yaml are appended here.
  config:
