# make dist runs this, and adds the images, the chart and the install manifest.
version: 2
project_name: runwire

builds:
  - &program
    id: runwire
    main: ./cmd/runwire
    binary: runwire
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    ldflags: ["-s -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *program
    id: runwire-pod
    main: ./cmd/runwire-pod
    binary: runwire-pod
  - <<: *program
    id: runwire-code
    main: ./cmd/runwire-code
    binary: runwire-code

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    files: [LICENSE, README*, CHANGELOG.md, docs, config/samples/*.yaml, hack/backup.sh, hack/downtime.sh, hack/replace-key.sh]

# The chart holds the version, so a build needs no tag.
snapshot:
  version_template: "{{ .Env.VERSION }}"

# make dist sums every file, not only the archives.
checksum:
  disable: true
