version: 0.1
log:
  level: error
  accesslog: {disabled: true}
storage:
  filesystem: {rootdirectory: "@STATE@/registry"}
http:
  addr: "@REGISTRY@"
