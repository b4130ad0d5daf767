apiVersion: v1
kind: Namespace
metadata:
  name: headroom-system
  labels:
    app.kubernetes.io/name: headroom
    pod-security.kubernetes.io/enforce: restricted
