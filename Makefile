export CGO_ENABLED ?= 0

# Tools live outside the checkout, in a folder for each version.
CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/runwire
CONTROLLER_GEN := $(CACHE)/controller-gen@v0.23.0/controller-gen
GOLANGCI_LINT := $(CACHE)/golangci-lint@v2.15.0/golangci-lint
HELM := $(or $(shell command -v helm),$(CACHE)/helm@v4.3.2/helm)
GORELEASER := $(or $(shell command -v goreleaser),$(CACHE)/goreleaser@v2.17.0/goreleaser)

# The base of make dist's images: a reference, or an archive whose name ends in .tar and may hold {arch}.
BASE_IMAGE ?= buildpack-deps:bookworm-scm
IMAGE_ARCHS ?= amd64 arm64
VERSION := $(shell sed -n 's/^appVersion: //p' charts/runwire/Chart.yaml)

GENERATED := api/v1alpha1/zz_generated.deepcopy.go config/crd charts/runwire/files docs/resources.md

.PHONY: help build demo test lint generate chaos chaos-short simulation bench bench-cluster browser monitoring e2e-deps e2e dist

help: ## List the targets
	@sed -n 's/^\([a-z0-9-]*\):.*## /\1	/p' $(MAKEFILE_LIST) | expand -t 12

build: ## Build the programs into bin/
	go build -o bin/ ./cmd/...

demo: build ## Watch an agent work, with no cluster and no key
	@bin/runwire demo

test: ## Run the tests that need only Go and git
	go test -timeout 20m ./...

lint: $(GOLANGCI_LINT) $(CONTROLLER_GEN) $(HELM) ## Lint the code and the chart, and check the generated files
	$(GOLANGCI_LINT) run --allow-parallel-runners
	$(HELM) lint --strict --quiet charts/runwire
	@before=$$(find $(GENERATED) -type f -exec cksum {} + | sort) && $(MAKE) --no-print-directory generate && \
		test "$$before" = "$$(find $(GENERATED) -type f -exec cksum {} + | sort)" || \
		{ echo 'The generated files were out of date; commit what make generate gives.' >&2; exit 1; }

generate: $(CONTROLLER_GEN) ## Make the deep copies, the CRDs and their reference from api/
	$(CONTROLLER_GEN) object crd paths=./api/... output:crd:dir=config/crd
	cp config/crd/*.yaml charts/runwire/files/
	go run ./hack/apidoc config/crd/*.yaml > docs/resources.md

chaos: ## Break real processes under 1,000 runs, and check each run (needs Linux and PostgreSQL; SEED=n repeats one)
	go test -tags chaos -count=1 -v -timeout 2h ./test/chaos -seed $(or $(SEED),0)

chaos-short: ## The same with few runs
	go test -tags chaos -count=1 -v -short ./test/chaos -seed $(or $(SEED),0)

simulation: ## Measure the controller at 1,000 and 10,000 runs
	go test -tags chaos -run '^$$' -bench Simulation -benchtime 1x -timeout 2h ./test/chaos

bench: ## Measure everything that needs no cluster, beside the reference (needs Linux, Node and Chromium)
	cd bench/peer/reference && npm install --ignore-scripts --no-audit --no-fund --no-package-lock --loglevel=error
	go test -tags bench -p 1 -run '^$$' -bench . -timeout 1h ./bench/... ./sidecar/... ./test/browser
	@$(if $(KUBECONFIG),$(MAKE) --no-print-directory bench-cluster,echo 'Not run, as KUBECONFIG is not set: make bench-cluster')

bench-cluster: ## Measure starts on the cluster of make e2e, from inside its network
	go test -tags e2e,bench -run '^$$' -bench . -benchtime 1x -timeout 1h ./test/e2e

e2e-deps: ## Fetch all that the end-to-end tests need from the network
	go mod download
	for dir in $(dir $(wildcard test/wire/package.json examples/*/package.json)); do \
		(cd $$dir && npm install --ignore-scripts --no-audit --no-fund --loglevel=error) || exit; \
	done

e2e: ## Run the end-to-end tests on the cluster in KUBECONFIG (see test/e2e/README.md)
	go test -tags e2e -count=1 -parallel 4 -timeout 20m ./test/e2e/... ./streamer/internal/store

# Apart from e2e, as Chromium drops its requests when a network interface comes or goes, as a pod's does.
browser: ## Test the web page in Chromium, on local mode
	go test -tags e2e -count=1 -parallel 4 ./test/browser

monitoring: ## Test the alerts and the dashboard's queries (needs Prometheus's promtool)
	promtool check rules --lint-fatal charts/runwire/monitoring/alerts.yaml
	promtool test rules charts/alerts_test.yaml
	go test -tags e2e -count=1 ./internal/metrics

dist: $(GORELEASER) $(HELM) ## Build a release into dist/: archives, images, the chart and install.yaml
	VERSION=$(VERSION) $(GORELEASER) release --snapshot --clean --timeout 2h
	VERSION=$(VERSION) HELM='$(HELM)' BASE_IMAGE='$(BASE_IMAGE)' IMAGE_ARCHS='$(IMAGE_ARCHS)' hack/dist.sh

install-tool = GOBIN=$(@D) go install $(1)@$(lastword $(subst @, ,$(@D)))
$(CONTROLLER_GEN):
	$(call install-tool,sigs.k8s.io/controller-tools/cmd/controller-gen)
$(GOLANGCI_LINT):
	$(call install-tool,github.com/golangci/golangci-lint/v2/cmd/golangci-lint)
$(CACHE)/helm@%/helm:
	$(call install-tool,helm.sh/helm/v4/cmd/helm)
$(CACHE)/goreleaser@%/goreleaser:
	$(call install-tool,github.com/goreleaser/goreleaser/v2)
