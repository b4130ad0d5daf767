#!/usr/bin/env bash
# Fails if hack/update-codegen.sh would change anything. It works on a copy.
set -euo pipefail
cd "$(dirname "$0")/.."

copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
mkdir "$copy/hack" "$copy/pkg"
cp -r go.mod go.sum config "$copy"
cp -r hack/codegen hack/update-codegen.sh "$copy/hack"
cp -r pkg/apis pkg/client "$copy/pkg"
"$copy/hack/update-codegen.sh"

for dir in config pkg/apis pkg/client; do
  if ! diff -ru "$dir" "$copy/$dir"; then
    echo "Generated files are out of date. Run hack/update-codegen.sh." >&2
    exit 1
  fi
done
