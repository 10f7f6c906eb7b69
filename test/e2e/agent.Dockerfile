FROM node:22
COPY hack/install-clis.sh /src/hack/
COPY test/model/package.json /src/test/model/
RUN /src/hack/install-clis.sh /
