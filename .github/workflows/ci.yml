name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        node: [20, 24]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      - run: npm ci
      - run: npm run typecheck
      - if: runner.os != 'Windows'
        run: npm test && npm run test:slow
      # The other tests need POSIX signals, file modes or shell scripts.
      - if: runner.os == 'Windows'
        run: npx vitest run test/analysis test/rules test/runtime-file/one-copy test/runtime-file/exports
      - name: Migrate a server with the packed package
        run: |
          tarball=$(npm pack --silent --pack-destination "$RUNNER_TEMP")
          cp -R fixtures/projects/commonjs/before "$RUNNER_TEMP/server"
          cd "$RUNNER_TEMP/server"
          npm install --save-dev "../$tarball"
          node_modules/.bin/mcp-harden
          node_modules/.bin/mcp-harden check --strict
          node server.js </dev/null

  everything:
    runs-on: ubuntu-latest
    # .ci/run installs programs with apt-get, as root.
    container: node:20-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
