.PHONY: upgrade e2e-operator e2e-setups

upgrade: cluster-up ## Start the cluster, install the last release, and upgrade it to the checkout under load.
	@released=$$(mktemp -d) && trap 'rm -rf "$$released"' EXIT && \
		hack/released "$$released" && go mod download -C "$$released" && \
		$(MAKE) e2e-run RUN=TestUpgradeFromTheRelease E2E_FLAGS="-upgrade.from $$released"

e2e-operator: cluster-down ## Replace the cluster with one whose Serving the Knative Operator installs, and attach there (SERVING).
	@$(MAKE) e2e INSTALLER=operator RUN=KnativeOperator

e2e-setups: ## Replace the cluster with each set-up that CI leaves out, and test on it.
	@$(MAKE) e2e-operator SERVING=1.23
	@$(MAKE) cluster-down
	@$(MAKE) upgrade SERVING=1.23
	@$(MAKE) e2e SERVING=1.23
	@$(MAKE) cluster-down
	@$(MAKE) e2e SETTINGS=stock E2E_TIMEOUT=1h
