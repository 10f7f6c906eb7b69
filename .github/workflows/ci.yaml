name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        targets: [lint, build test]
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - run: make ${{ matrix.targets }}

  e2e:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod}
      - uses: actions/setup-node@v4
        with: {node-version: 22}
      - run: sudo apt-get update && sudo apt-get install --yes --no-install-recommends prometheus
      - run: make monitoring
      - run: make browser CHROMIUM=google-chrome
      - name: Start a cluster
        run: |
          export KUBECONFIG=$RUNNER_TEMP/kubeconfig
          echo "KUBECONFIG=$KUBECONFIG" >> "$GITHUB_ENV"
          kind create cluster --wait 2m
          hack/kind-images.sh
      - run: make e2e-deps e2e
