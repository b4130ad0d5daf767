# Stock Serving, with settings that fit a hundred pods on two cores and keep the tests short.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [stock.yaml]
patches:
  - path: settings.yaml
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: 50m}
