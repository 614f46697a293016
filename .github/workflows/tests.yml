name: Tests

on:
  pull_request:
  push:
    branches: [main]
  merge_group:

permissions: {contents: read}

jobs:
  check:
    name: ${{ matrix.part }}
    strategy:
      fail-fast: false
      matrix:
        part: [test, sanitize, postgres, quick-lint, tidy]
    runs-on: ubuntu-24.04
    # The formatters' versions are Debian 12's. --init reaps the processes that the tests orphan.
    container: {image: "debian:12", options: --init}
    concurrency:
      group: tests-${{ matrix.part }}-${{ github.event.number || github.run_id }}
      cancel-in-progress: true
    steps:
      - run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates git
          git config --system safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: ./.github/actions/cuda-toolkit
      - if: matrix.part == 'test'
        run: ./dev torch
      - run: ./dev "$PART"
        env:
          PART: ${{ matrix.part }}
