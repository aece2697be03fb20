# The default image for tasks: Python with pytest, Go, Node.js and git.
#
# `twa bench --docker` builds the first stage alone, and mounts its own binary.
# In a checkout, `docker build -t token-wise-agent .` adds a static twa:
#
#   docker run --rm -e ANTHROPIC_API_KEY -v "$PWD":/testbed token-wise-agent "fix the failing tests"

FROM docker.io/library/python:3.12-slim-bookworm AS tools
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates gcc git libc6-dev patch ripgrep \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir pytest ruff
COPY --from=docker.io/library/golang:1.26-bookworm /usr/local/go /usr/local/go
COPY --from=docker.io/library/node:22-bookworm-slim /usr/local /usr/local
ENV PATH=/usr/local/go/bin:$PATH
# Each container starts with this cache, so a Go test need not compile the standard library.
RUN go build std
WORKDIR /testbed

FROM docker.io/library/golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY cmd cmd
COPY internal internal
RUN go build -tags netgo,osusergo -ldflags '-s -w -linkmode external -extldflags -static' -o /twa ./cmd/twa

FROM tools
COPY --from=build /twa /usr/local/bin/twa
ENTRYPOINT ["twa"]
