.PHONY: release

release: modules ## Push the images to KO_DOCKER_REPO, and write the release files to dist/ (VERSION=v1.2.3).
	@hack/release
