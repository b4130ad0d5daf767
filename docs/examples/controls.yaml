# Ten pods are ready from 06:30 to 22:10 on weekdays, Prague time.
apiVersion: scaling.headroom.dev/v1alpha1
kind: ScaleOverride
metadata:
  name: weekdays
spec:
  target: {service: shop}
  minScale: 10
  window:
    cron: "30 6 * * MON-FRI"
    timeZone: Europe/Prague
    duration: 15h40m
  reason: trading hours
---
# The namespace's Headroom Revisions share eight GPUs.
apiVersion: scaling.headroom.dev/v1alpha1
kind: ScaleBudget
metadata:
  name: gpus
spec:
  limits:
    nvidia.com/gpu: 8
