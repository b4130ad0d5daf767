SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help
MAKEFLAGS += --no-print-directory

# The flags that ko builds with. Everything uses them, so that each package is compiled once.
export CGO_ENABLED := 0
export GOFLAGS := $(filter-out -trimpath,$(shell go env GOFLAGS)) -trimpath

IN_CLUSTER := hack/cluster run
RUN ?= .
CHECKS ?= 1000
E2E_PARALLEL ?= 8
E2E_TIMEOUT ?= 40m
E2E_FLAGS ?=
E2E := go test -tags e2e -count=1 -v -parallel $(E2E_PARALLEL) -timeout $(E2E_TIMEOUT) -run '$(value RUN)' ./test/e2e $(E2E_FLAGS)

.PHONY: help demo test properties vet lint verify update modules cluster-up cluster-down install uninstall e2e e2e-run e2e-external

help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

demo: ## Watch Headroom scale a Service on the local cluster.
	@hack/demo

test: ## Run the unit tests. Needs only Go.
	go test ./...

properties: ## Run the property tests on fresh seeds (CHECKS cases each).
	packages=$$(go list -f '{{.ImportPath}} {{.TestImports}} {{.XTestImports}}' ./... | awk '/ .*helpers\/seeded/ { print $$1 }') && \
		go test -timeout 0 $$packages -rapid.seed=0 -rapid.checks=$(CHECKS) -rapid.nofailfile

vet: ## Type-check all code, the end-to-end tests included.
	go vet -tags e2e ./...

# Cached findings name files by path, and fail the run if that checkout has gone. So each has its own cache.
lint: ## Run the linters.
	tools=$$(hack/tools lint) && GOLANGCI_LINT_CACHE='$(CURDIR)/.tools/lint-cache' "$$tools/golangci-lint" run

update: ## Regenerate the generated files.
	@for script in hack/update-*.sh; do echo "$$script"; "$$script"; done

verify: ## Check that the generated files are current.
	@for script in hack/verify-*.sh; do echo "$$script"; "$$script"; done

cluster-up: ## Start the local cluster, with stock Knative Serving.
	@hack/cluster up

cluster-down: ## End the local cluster and delete its state.
	@hack/cluster down

# No module can be downloaded from inside the cluster's network.
modules:
	@go mod download

install: modules ## Build Headroom and install it on the local cluster.
	$(IN_CLUSTER) hack/install

uninstall: ## Delete Headroom's manifests from the local cluster.
	$(IN_CLUSTER) ko delete -f config/ --ignore-not-found

e2e: cluster-up ## Start the cluster, install Headroom and run the end-to-end tests (RUN=regex picks some).
	@$(MAKE) install
	$(IN_CLUSTER) $(E2E)

e2e-run: modules ## Run the end-to-end tests against what is installed already.
	$(IN_CLUSTER) $(E2E)

e2e-external: ## Run them on the cluster that E2E_CONTEXT and E2E_INGRESS name.
	$(E2E)

include $(wildcard hack/make/*.mk)
