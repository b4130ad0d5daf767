apiVersion: v2
name: headroom
description: An autoscaler for Knative Serving, which can first only observe
type: application
# make release sets both.
version: 0.0.0
appVersion: devel
keywords: [knative, autoscaling]
