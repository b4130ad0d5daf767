{{- /* Generated from config/220-network-policy.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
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
        # Istio's ambient tunnel, and its sidecar's merged metrics.
        - {protocol: TCP, port: 15008}
        - {protocol: TCP, port: 15020}
    # Istio's ambient mode gives the node's probes these addresses.
    - from:
        - ipBlock: {cidr: 169.254.7.127/32}
        - ipBlock: {cidr: "fd16:9254:7127:1337:ffff:ffff:ffff:ffff/128"}
      ports:
        - {protocol: TCP, port: 8080}
