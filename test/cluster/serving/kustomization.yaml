apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [stock.yaml]
patches:
  - path: settings.yaml
