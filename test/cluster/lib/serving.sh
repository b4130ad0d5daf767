# shellcheck shell=bash
# Builds the images that the node cannot pull, and installs the Knative Serving that go.mod pins.

# Pushes an image with no layers for ko to build on, and the image of the pods' sandboxes.
push_base_images() {
  local api=http://$registry/v2/base type=application/vnd.oci.image config digest upload
  config='{"os":"linux","architecture":"'$(go env GOHOSTARCH)'","config":{"User":"65532"},"rootfs":{"type":"layers","diff_ids":[]}}'
  digest=sha256:$(printf %s "$config" | sha256sum | cut -d' ' -f1)
  await 30 "the registry" inside curl -fsS "http://$registry/v2/"
  upload=$(inside curl -fsS -X POST -o /dev/null -D - "$api/blobs/uploads/" | tr -d '\r' | sed -n 's/^location: //Ip')
  inside curl -fsS -X PUT -H 'Content-Type: application/octet-stream' -d "$config" "$upload&digest=$digest"
  inside curl -fsS -X PUT -H "Content-Type: $type.manifest.v1+json" "$api/manifests/latest" -d '{
    "schemaVersion": 2, "mediaType": "'$type'.manifest.v1+json", "layers": [],
    "config": {"mediaType": "'$type'.config.v1+json", "digest": "'"$digest"'", "size": '${#config}'}}'
  quietly inside ko build --sbom=none --base-import-paths ./test/images/pause
}

install_serving() {
  local core networking caching
  core=$(module_dir knative.dev/serving)/config/core
  networking=$(module_dir knative.dev/networking)/config
  caching=$(module_dir knative.dev/caching)/config

  concatenate "$core"/300-resources/*.yaml "$caching/image.yaml" \
    "$networking"/{certificate,domain-claim,ingress,serverlessservice}.yaml |
    quietly inside kubectl apply --server-side -f -
  await 60 "Serving's resource definitions" inside kubectl wait --for=condition=Established crd --all

  # Serving's HorizontalPodAutoscalers are left out: the tests count on a fixed number of activators.
  cp -r "$repo/test/cluster/serving" "$state/serving"
  concatenate "$core"/{100-namespace,200-serviceaccount}.yaml "$core"/{200-roles,configmaps,webhooks}/*.yaml \
    "$core"/deployments/{activator,autoscaler,controller,webhook}.yaml "$networking/config-network.yaml" \
    >"$state/serving/stock.yaml"
  inside kubectl kustomize "$state/serving" |
    quietly inside ko apply --sbom=none --base-import-paths -f -
  quietly inside kubectl -n knative-serving rollout status deployment --timeout=5m
  await 120 "Serving's webhook" inside kubectl create --dry-run=server -f "$state/serving/probe.yaml"
}

module_dir() { go list -m -f '{{.Dir}}' "$1"; }
concatenate() { awk 'FNR == 1 { print "---" } { print }' "$@"; }

# quietly shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || die "$* failed:"$'\n'"$output"
}
