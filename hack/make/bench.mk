# Sizes, such as -sleeping=200 -busy=100. See test/bench/main_test.go.
SIZES ?=

.PHONY: bench bench-process

bench: cluster-up ## Measure Headroom beside the stock autoscaler on the local cluster (RUN=regex picks measures).
	@$(MAKE) install
	$(IN_CLUSTER) go test -tags e2e -count=1 -v -timeout 2h -run '$(value RUN)' ./test/bench $(SIZES)

bench-process: ## Time a decision, a scrape, fleets of up to 10,000 Revisions, and the relay. Needs only Go.
	go test -p 1 -run '^$$' -bench . -benchmem ./pkg/{scaler/rules,scaler,source,source/gauge,engine,relay}
