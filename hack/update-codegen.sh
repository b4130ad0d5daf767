#!/usr/bin/env bash
# Generates the deep copies, CRDs and clients from the types in pkg/apis.
set -euo pipefail
cd "$(dirname "$0")/.."

module=$(go list -m)
api=$module/pkg/apis/scaling/v1alpha1
client=$module/pkg/client

# The generators have a module of their own, so that their dependencies move none of ours.
generate() { "$(go -C hack/codegen tool -n "$1")" "${@:2}"; }

crds=$(mktemp -d)
trap 'rm -rf "$crds"' EXIT
generate controller-gen object crd paths="$api" output:crd:dir="$crds"
for kind in scaleoverride scalebudget scaleinquiry; do
  cp "$crds/scaling.headroom.dev_${kind/%y/ie}s.yaml" "config/300-$kind.yaml"
done

rm -rf pkg/client/{clientset,listers,informers,injection}
generate client-gen --clientset-name versioned --fake-clientset=false \
  --input-base "$module/pkg/apis" --input scaling/v1alpha1 \
  --output-dir pkg/client/clientset --output-pkg "$client/clientset"
generate lister-gen --output-dir pkg/client/listers --output-pkg "$client/listers" "$api"
generate informer-gen --output-dir pkg/client/informers --output-pkg "$client/informers" \
  --versioned-clientset-package "$client/clientset/versioned" --listers-package "$client/listers" "$api"
generate injection-gen --input-dirs "$api" --go-header-file /dev/null \
  --output-dir pkg/client/injection --output-package "$client/injection" \
  --versioned-clientset-package "$client/clientset/versioned" --listers-package "$client/listers" \
  --external-versions-informers-package "$client/informers/externalversions"

# Nothing uses these, and injection-gen cannot leave them out.
find pkg/client/injection -type d \( -name fake -o -name filtered \) -prune -exec rm -r {} +
