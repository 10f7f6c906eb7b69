name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/setup-go@v5
        with: {go-version-file: go.mod, cache: false}
      - name: Check that the tag is the chart's version
        run: 'grep -Fx "appVersion: ${GITHUB_REF_NAME#v}" charts/runwire/Chart.yaml'
      - run: make test
      - run: make dist
        env: {GOFLAGS: -trimpath}
      - name: Draft the release
        run: gh release create "$GITHUB_REF_NAME" --draft --notes-file CHANGELOG.md dist/runwire*.{tar,tar.gz,tgz} dist/install.yaml dist/SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
