# What the demo's scenes share: a namespace and a folder of their own, and a way to deploy.

namespace=demo-$$
replies=$(mktemp -d)
kubectl create namespace "$namespace" >/dev/null

remove_namespace() {
  rm -rf "$replies"
  kubectl delete namespace "$namespace" --wait=false >/dev/null
  kubectl -n "$namespace" delete pods --all --now --wait=false >/dev/null
}

# deploy FILE builds the image of a manifest, and applies it.
deploy() {
  local manifest
  manifest=$(ko resolve --sbom=none -f "$1" 2>"$replies/ko") || { cat "$replies/ko" >&2 && exit 1; }
  rm "$replies/ko"
  kubectl -n "$namespace" apply -f - <<<"$manifest" 2> >(grep -v '^Warning: Kubernetes default value' >&2)
}

# url_of SERVICE waits until the ingress serves it, and prints its URL.
url_of() {
  local url
  kubectl -n "$namespace" wait --for=condition=Ready --timeout=3m "service.serving.knative.dev/$1" >/dev/null
  url=$(kubectl -n "$namespace" get "service.serving.knative.dev/$1" -o jsonpath='{.status.url}')
  # Traefik reports a Route ready a moment before it serves it. Knative's probe does not count as load.
  curl -fs -o /dev/null --retry 30 --retry-delay 1 --retry-all-errors -H 'K-Network-Probe: probe' -H 'K-Network-Hash: override' "$url" 2>/dev/null ||
    { echo "demo: the ingress does not serve $1" >&2 && exit 1; }
  echo "$url"
}

# count REVISION prints its ready and desired pods.
count() {
  local ready desired
  IFS=/ read -r ready desired < <(kubectl -n "$namespace" get deployment "$1-deployment" --ignore-not-found \
    -o jsonpath='{.status.readyReplicas}/{.spec.replicas}' && echo)
  echo "${ready:-0}/${desired:-0}"
}
