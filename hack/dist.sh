#!/bin/sh
# Adds the images, the chart, the install manifest and the sums to goreleaser's dist/. make dist runs it.
set -eu
: "${VERSION:?} ${HELM:?} ${BASE_IMAGE:?} ${IMAGE_ARCHS?}"
for arch in $IMAGE_ARCHS; do
  go run ./hack/image -base "$(echo "$BASE_IMAGE" | sed "s/{arch}/$arch/")" -arch "$arch" -tag "runwire:$VERSION" \
    -output "dist/runwire-image_${VERSION}_linux_$arch.tar" dist/runwire*_linux_"$arch"*/runwire*
done
"$HELM" package charts/runwire --destination dist
{
  printf 'apiVersion: v1\nkind: Namespace\nmetadata:\n  name: runwire-system\n'
  "$HELM" template runwire charts/runwire --namespace runwire-system --kube-version 1.34.0
} >dist/install.yaml
cd dist
find . -maxdepth 1 -type f \( -name 'runwire*' -o -name install.yaml \) -exec shasum -a 256 {} + >SHA256SUMS
