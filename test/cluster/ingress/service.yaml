apiVersion: v1
kind: Namespace
metadata: {name: traefik}
---
apiVersion: v1
kind: Service
metadata: {name: traefik, namespace: traefik}
spec:
  ports: [{name: http, port: 80}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: traefik
  namespace: traefik
  labels: {kubernetes.io/service-name: traefik}
addressType: IPv4
endpoints: [{addresses: ["@NODE_IP@"]}]
ports: [{name: http, port: 80}]
