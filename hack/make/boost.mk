BOOST_ROUNDS ?= 3

.PHONY: bench-boost bench-webhook

bench-boost: ## Time cold starts with and without a 4x CPU boost, on the local cluster.
	@$(MAKE) e2e-run RUN=TestBoostBenchmark E2E_FLAGS=-boost-rounds=$(BOOST_ROUNDS)

bench-webhook: ## Time the boost webhook's answer. Needs only Go.
	go test ./pkg/admission -run '^$$' -bench Boost -benchtime 5000x
