name: Tests

on:
  pull_request:
  push:
    branches: [main]
  merge_group:

permissions: {contents: read}

jobs:
  check:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: tests, run: ./dev torch && ./dev test, cuda: true}
          - {name: sanitizers, run: ./dev sanitize}
          - {name: current PostgreSQL, run: ./dev postgres}
          - {name: linters, run: scripts/lint.sh quick}
          - {name: clang-tidy, run: ./dev tidy, cuda: true}
    runs-on: ubuntu-24.04
    # The formatters' versions are Debian 12's. --init reaps the processes that the tests orphan.
    container: {image: "debian:12", options: --init}
    concurrency:
      group: tests-${{ matrix.name }}-${{ github.event.number || github.run_id }}
      cancel-in-progress: true
    steps:
      - run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates git
          git config --system safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: ./.github/actions/cuda-toolkit
        if: matrix.cuda
      - run: ${{ matrix.run }}
