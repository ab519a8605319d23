# Build from the repository's root:
#   docker build -f deploy/Dockerfile --build-arg VERSION="$(git describe --always)" -t doubt .
FROM golang:1.26-trixie AS go
FROM node:24-trixie-slim AS node
FROM rust:1-slim-trixie AS rust
RUN rustup component add clippy

FROM go AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=unknown
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /doubt ./cmd/doubt

# Doubt, with no toolchain. Build on it with --target base.
FROM debian:trixie-slim AS base
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates curl git tini \
 && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 10001 doubt \
 && useradd --uid 10001 --gid 10001 --create-home doubt \
 && install -d -o doubt -g doubt -m 700 /var/lib/doubt
COPY --from=build /doubt /usr/local/bin/doubt
ENV DOUBT_DATA_DIR=/var/lib/doubt DOUBT_LISTEN=:8080
USER 10001:10001
EXPOSE 8080
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:8080/readyz"]
# tini reaps what a killed command leaves behind.
ENTRYPOINT ["tini", "--", "doubt"]
CMD ["serve"]

# The sandbox shows /usr, so whatever is installed there can be used by a repository's commands.
FROM base
USER 0
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      build-essential pkg-config libssl-dev unzip \
      python3 python3-dev python3-pip python3-venv python-is-python3 \
      default-jdk-headless maven postgresql \
 && rm -rf /var/lib/apt/lists/* \
 && pip install --no-cache-dir --break-system-packages uv ruff
COPY --from=go /usr/local/go /usr/local/go
COPY --from=rust /usr/local/rustup /usr/local/rustup
COPY --from=rust /usr/local/cargo/bin /usr/local/cargo/bin
COPY --from=node /usr/local/bin/node /usr/local/bin/node
COPY --from=node /usr/local/include/node /usr/local/include/node
COPY --from=node /usr/local/lib/node_modules /usr/local/lib/node_modules
RUN ln -s ../lib/node_modules/npm/bin/npm-cli.js /usr/local/bin/npm \
 && ln -s ../lib/node_modules/npm/bin/npx-cli.js /usr/local/bin/npx
ENV RUSTUP_HOME=/usr/local/rustup PATH=/usr/local/go/bin:/usr/local/cargo/bin:$PATH
USER 10001:10001
