# The API server logs what Headroom's accounts try to change, and nothing else.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    userGroups: ["system:serviceaccounts:headroom-system"]
    verbs: [create, update, patch, delete, deletecollection]
