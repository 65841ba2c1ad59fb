#!/bin/sh
# Runs every linter. The C module needs none: it builds with -Wall -Wextra -Werror.
set -eu
cd "$(dirname "$0")/.."

GOLANGCI_VERSION=2.16.0

scripts/deps.sh lint
golangci=$(command -v golangci-lint || echo build/tools/golangci-lint)
if ! "$golangci" version 2>/dev/null | grep -q "$GOLANGCI_VERSION"; then
	golangci=build/tools/golangci-lint
	GOBIN=$PWD/build/tools go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$GOLANGCI_VERSION"
fi

if [ ! -x build/tools/python/bin/mypy ]; then
	python3 -m venv build/tools/python
	build/tools/python/bin/pip install -q --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
fi

go vet -tags vm ./...
"$golangci" run --build-tags vm ./...
git ls-files '*.py' | xargs build/tools/python/bin/ruff check --no-cache
git ls-files '*.py' | xargs build/tools/python/bin/mypy --cache-dir build/mypy
git grep -lE '^#!.*(/|env )(ba)?sh$' -- ':!*.go' ':!*.txtar' | xargs shellcheck
