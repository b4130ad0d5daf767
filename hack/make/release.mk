.PHONY: release chart release-tools

release: modules ## Push the images and the chart to KO_DOCKER_REPO, sign them with COSIGN_KEY, and write the release files to dist/ (VERSION=v1.2.3).
	@hack/release

chart: ## Check the Helm chart against config/, and lint it and the GitHub workflows.
	tools=$$(hack/tools release) && export PATH=$$tools:$$PATH && actionlint && \
		helm lint --strict --quiet charts/headroom --namespace headroom-system --set mode=full,images.controller=c,images.webhook=w,images.relay=r,images.cli=k && \
		go test -tags e2e -count=1 ./test/chart

release-tools:
	@hack/tools release >/dev/null

# One end-to-end test makes a release and installs its chart. Nothing can be downloaded from inside the cluster's network.
e2e e2e-run: release-tools
