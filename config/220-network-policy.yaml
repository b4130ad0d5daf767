# The controller takes no connection but probes and scrapes of its metrics, and
# its metrics show every tenant's load. Probes come from the node, which no
# policy blocks. To admit your monitoring system:
#
#   kubectl label namespace NAME scaling.headroom.dev/monitoring=true
#
# The policies for the relay and the stock autoscaler are not here. The
# controller makes them, so that they last as long as the relay does.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: headroom-controller
  namespace: headroom-system
  labels:
    app.kubernetes.io/name: headroom
spec:
  podSelector:
    matchLabels:
      app: headroom-controller
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              scaling.headroom.dev/monitoring: "true"
      ports:
        - {protocol: TCP, port: 9090}
