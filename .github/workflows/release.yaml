# It needs these of the repository:
#   variables   KO_DOCKER_REPO, REGISTRY_USER
#   secrets     REGISTRY_PASSWORD, COSIGN_PRIVATE_KEY, COSIGN_PASSWORD
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  check:
    uses: ./.github/workflows/ci.yaml

  release:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    env:
      KO_DOCKER_REPO: ${{ vars.KO_DOCKER_REPO }}
      VERSION: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - name: Install ko, Helm and cosign
        run: hack/tools release >>"$GITHUB_PATH"
      - name: Log in to the registry
        run: ko login "${KO_DOCKER_REPO%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_PASSWORD"
        env:
          REGISTRY_USER: ${{ vars.REGISTRY_USER }}
          REGISTRY_PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
      - run: make release
        env:
          COSIGN_KEY: env://COSIGN_PRIVATE_KEY
          COSIGN_PRIVATE_KEY: ${{ secrets.COSIGN_PRIVATE_KEY }}
          COSIGN_PASSWORD: ${{ secrets.COSIGN_PASSWORD }}
      - name: Publish the files
        run: gh release create "$VERSION" --verify-tag --notes-file CHANGELOG.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}
