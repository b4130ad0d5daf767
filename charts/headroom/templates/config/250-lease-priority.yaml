{{- /* Generated from config/250-lease-priority.yaml by hack/update-chart.sh. DO NOT EDIT. */}}
# An overloaded API server would queue the controller's lease renewals with its other writes, and
# a leader that cannot renew wakes nothing. This puts them with the control plane's own leases.
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata:
  name: headroom-leases
  labels:
    app.kubernetes.io/name: headroom
spec:
  priorityLevelConfiguration:
    name: leader-election
  matchingPrecedence: 300
  distinguisherMethod:
    type: ByUser
  rules:
    - subjects:
        - kind: ServiceAccount
          serviceAccount: {namespace: headroom-system, name: headroom-controller}
      resourceRules:
        - apiGroups: [coordination.k8s.io]
          resources: [leases]
          namespaces: [headroom-system]
          verbs: [get, list, watch, create, update]
