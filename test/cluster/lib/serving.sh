# shellcheck shell=bash
# Builds the images that the node cannot pull, and installs Knative Serving.

# The module that pins the newer Serving and the Operator. Headroom's own pins the older Serving.
newer_module=$repo/test/cluster/knative

# choose_setup reads SERVING, INSTALLER and SETTINGS.
choose_setup() {
  local serving=${SERVING:-1.21}
  installer=${INSTALLER:-manifests} settings=${SETTINGS:-quick}
  case $serving in
  1.21) serving_module=$repo serving_release=1.21.2 ;;
  1.23) serving_module=$newer_module serving_release=1.23.0 ;;
  *) die "SERVING is $serving: choose 1.21 or 1.23" ;;
  esac
  case $installer in
  manifests) setup="Serving $serving from its manifests" ;;
  operator) setup="Serving $serving from the Knative Operator" ;;
  *) die "INSTALLER is $installer: choose manifests or operator" ;;
  esac
  case $settings in
  quick) ;;
  stock) setup+=", on stock settings" ;;
  *) die "SETTINGS is $settings: choose quick or stock" ;;
  esac
}

# build_knative fills Go's caches, with ko's flags. Nothing can be downloaded from inside the node's network.
build_knative() (
  export CGO_ENABLED=0
  go build -C "$serving_module" -trimpath knative.dev/serving/cmd/{activator,autoscaler,controller,queue,webhook}
  [[ $installer != operator ]] || go build -C "$newer_module" -trimpath -o /dev/null -ldflags='-s -w' knative.dev/operator/cmd/operator
)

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

install_serving() (
  build_knative
  cp -r "$repo/test/cluster/serving" "$state/serving"
  [[ $settings == stock ]] || concatenate "$state/serving/quick.yaml" >>"$state/serving/settings.yaml"
  cd "$serving_module" || return
  "install_from_$installer"
  quietly inside kubectl -n knative-serving rollout status deployment --timeout=5m
  await 120 "Serving's webhook" inside kubectl create --dry-run=server -f "$state/serving/probe.yaml"
)

install_from_manifests() {
  local core networking caching autoscalers=()
  core=$(module_dir knative.dev/serving)/config/core
  networking=$(module_dir knative.dev/networking)/config
  caching=$(module_dir knative.dev/caching)/config

  concatenate "$core"/300-resources/*.yaml "$caching/image.yaml" \
    "$networking"/{certificate,domain-claim,ingress,serverlessservice}.yaml |
    quietly inside kubectl apply --server-side -f -
  await 60 "Serving's resource definitions" inside kubectl wait --for=condition=Established crd --all

  # On two busy cores, Serving's HorizontalPodAutoscalers would add webhooks and activators in the middle of a test.
  [[ $settings != stock ]] || autoscalers=("$core"/deployments/{activator,webhook}-hpa.yaml)
  concatenate "$core"/{100-namespace,200-serviceaccount}.yaml "$core"/{200-roles,configmaps,webhooks}/*.yaml \
    "$core"/deployments/{activator,autoscaler,controller,webhook}.yaml "${autoscalers[@]}" "$networking/config-network.yaml" \
    >"$state/serving/stock.yaml"
  inside kubectl kustomize "$state/serving" | ko_apply
}

# ko_apply builds the images of the manifest on its input from the present folder's module, and applies it.
ko_apply() { KO_CONFIG_PATH=$repo/.ko.yaml quietly inside ko apply --sbom=none --base-import-paths -f -; }

module_dir() { go list -m -f '{{.Dir}}' "$1"; }
concatenate() { awk 'FNR == 1 { print "---" } { print }' "$@"; }

# quietly shows a command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || die "$* failed:"$'\n'"$output"
}
