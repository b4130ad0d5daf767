# Added to settings.yaml, unless SETTINGS is stock.
apiVersion: v1
kind: ConfigMap
metadata: {name: config-autoscaler, namespace: knative-serving}
data:
  scale-to-zero-grace-period: 6s
