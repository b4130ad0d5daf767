.PHONY: alerts prometheus

alerts: prometheus ## Test the Prometheus alert rules.
	promtool check config --lint=all docs/monitoring/prometheus.yaml
	promtool test rules test/alerts/alerts_test.yaml

prometheus:
	@hack/tools prometheus

# One end-to-end test runs the dashboard's queries on a real Prometheus.
e2e e2e-run: prometheus
