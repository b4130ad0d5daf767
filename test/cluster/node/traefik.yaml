# Traefik as the Knative ingress. It keeps its default of applying changes at most every 2 s, after it has reported them ready.
global: {checkNewVersion: false, sendAnonymousUsage: false}
log: {level: WARN, noColor: true}
experimental: {knative: true}

entryPoints:
  web: {address: "@NODE_IP@:80"}
  traefik: {address: "@TRAEFIK_API@"}
# The tests ask which routes it serves.
api: {insecure: true, dashboard: false}

providers:
  knative:
    # With no domain configured, every Route is private.
    publicEntrypoints: [web]
    privateEntrypoints: [web]
    publicService: {namespace: traefik, name: traefik}
    privateService: {namespace: traefik, name: traefik}

# It dials a Revision's cluster IP, so a connection that it kept would stay with its pod or activator whatever the
# endpoints became. Go would also repeat a request that failed on one, and hide the failure.
serversTransport: {maxIdleConnsPerHost: -1}
