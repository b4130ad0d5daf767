SEED ?= 1
DURATION ?= 10m
FAULTS ?=
OWN ?= false
QUIET ?= 45s
HISTORY ?= chaos-history.json
SPARE_DURATION ?= 5m

.PHONY: chaos chaos-run chaos-short measure-spare

chaos: cluster-up ## Start the cluster, install Headroom, break it under load and check the history (SEED, DURATION, FAULTS, OWN).
	@$(MAKE) install
	@$(MAKE) chaos-run

chaos-run: modules ## The same against what is installed already.
	$(IN_CLUSTER) go test -tags e2e -count=1 -v -timeout 0 ./test/chaos \
		-chaos.seed $(SEED) -chaos.duration $(DURATION) -chaos.faults '$(value FAULTS)' \
		-chaos.own=$(OWN) -chaos.quiet $(QUIET) -chaos.history $(abspath $(HISTORY))

chaos-short: ## A short chaos-run with only Headroom's own faults, and no excuse. CI runs it.
	@$(MAKE) chaos-run OWN=true DURATION=75s QUIET=10s

measure-spare: modules ## Count the busy pods that scale-in terminates, under Headroom and the KPA (SEED, SPARE_DURATION).
	$(IN_CLUSTER) go test -tags e2e -count=1 -v -timeout 0 -run MeasureBusyPods ./test/e2e -spare.seed $(SEED) -spare.duration $(SPARE_DURATION)
