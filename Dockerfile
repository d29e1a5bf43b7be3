# docker build -t loadbot --build-arg VERSION=$(git describe --tags --always) --build-arg COMMIT=$(git rev-parse HEAD) .

FROM --platform=$BUILDPLATFORM docker.io/library/golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION COMMIT
# /out is the image's whole file system. Plugins make their sockets in /tmp, and https needs root certificates.
RUN mkdir -p /out/usr/local/bin && mkdir -m 1777 /out/tmp && \
    install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs/ca-certificates.crt && \
    cli=github.com/loadbot-project/loadbot/internal/cli && \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath \
      -ldflags "-s -w -X $cli.version=$VERSION -X $cli.commit=$COMMIT" -o /out/usr/local/bin/loadbot ./cmd/loadbot

FROM scratch
COPY --from=build /out/ /
# A number, so that Kubernetes can tell that it is not root.
USER 65532:65532
ENV PATH=/usr/local/bin
WORKDIR /work
# With no shell between, signals reach loadbot.
ENTRYPOINT ["/usr/local/bin/loadbot"]
CMD ["run"]
