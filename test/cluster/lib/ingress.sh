# shellcheck shell=bash
# Starts Traefik, which runs on the node, and gives it the Service that Routes' names lead to.

# It is held back until Serving has defined the Ingress resource, or it would look for that ever more rarely.
start_ingress() {
  rm "$state/stopped/traefik"
  sed "s/@NODE_IP@/$node_ip/" "$repo/test/cluster/ingress/service.yaml" | quietly inside kubectl apply -f -
  await 60 "Traefik (see: hack/cluster logs traefik)" inside curl -fsS "http://$traefik_api/api/version"
}
