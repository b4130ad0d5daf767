# Stock metrics-server, at the shortest resolution that it accepts.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [stock]
patches:
  - target: {kind: Deployment}
    patch: |
      - {op: replace, path: /spec/template/spec/containers/0/image, value: "ko://sigs.k8s.io/metrics-server/cmd/metrics-server"}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --metric-resolution=10s}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --kubelet-request-timeout=8s}
      - {op: replace, path: /spec/template/spec/containers/0/resources/requests/cpu, value: 50m}
      - {op: replace, path: /spec/template/spec/containers/0/readinessProbe/initialDelaySeconds, value: 0}
      - {op: replace, path: /spec/template/spec/containers/0/readinessProbe/periodSeconds, value: 2}
      # While this API is down no namespace can be deleted, so a busy machine must not take it down.
      - {op: replace, path: /spec/template/spec/containers/0/readinessProbe/failureThreshold, value: 300}
      - {op: remove, path: /spec/template/spec/containers/0/livenessProbe}
