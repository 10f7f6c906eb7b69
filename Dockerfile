FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY . .
ARG TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOTOOLCHAIN=auto GOARCH=$TARGETARCH go build -trimpath -ldflags=-s -o /out/ ./cmd/runwire ./cmd/runwire-pod ./cmd/runwire-code

FROM debian:12-slim
# ssh refuses to run as a user who has no entry in /etc/passwd.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home agent
COPY --from=build /out/ /usr/local/bin/
USER 1000:1000
ENTRYPOINT ["runwire"]
