name: Release

on:
  push:
    tags: ["v*"]

permissions: {contents: read}

jobs:
  build:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      # Through an annotated tag, GitHub cannot find the workflows that pawl's reusable ones call.
      - name: The tag must be lightweight
        run: test "$(gh api "repos/$GITHUB_REPOSITORY/git/ref/tags/$GITHUB_REF_NAME" --jq .object.type)" = commit
        env:
          GH_TOKEN: ${{ github.token }}
      - uses: mamba-org/setup-micromamba@v2
        with: {micromamba-binary-path: /usr/local/bin/micromamba, init-shell: none}
      - run: ./dev wheel
      - run: ./dev build && cd build && cpack && mv pawl_*.deb dist
      - uses: actions/upload-artifact@v7
        with: {name: "release-${{ matrix.runner }}", path: build/dist, overwrite: true}

  # The wheel and the tarball are tried on the oldest system that they support, and the .deb on its own.
  try:
    needs: build
    strategy:
      matrix:
        system: [ubuntu-22.04, ubuntu-22.04-arm, ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.system }}
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v8
        with: {pattern: "release-*", path: dist, merge-multiple: true}
      - run: sudo apt-get update -qq && sudo apt-get install -y -qq libbenchmark-dev
      - name: The wheel
        run: python3 evaluation/first_verdict.py dist/*"$(uname -m)".whl
      - name: The tarball
        run: |
          mkdir "$RUNNER_TEMP/tarball"
          tar --extract --file dist/*"$(uname -m)".tar.gz --directory "$RUNNER_TEMP/tarball" --strip-components 1
          cd examples/cpp-sdk && "$RUNNER_TEMP/tarball/bin/pawl" run --no-store --measure time
      - name: The .deb
        if: startsWith(matrix.system, 'ubuntu-24.04')
        run: |
          sudo apt-get install -y -qq ./dist/*"$(dpkg --print-architecture)".deb
          cd "$RUNNER_TEMP" && pawl run quick

  publish:
    needs: try
    runs-on: ubuntu-24.04
    permissions: {contents: write}
    steps:
      - uses: actions/download-artifact@v8
        with: {pattern: "release-*", path: dist, merge-multiple: true}
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
