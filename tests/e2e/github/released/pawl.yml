# Written by `pawl init`. Put steps that install your toolchain before each pawl step that builds.
name: Benchmarks

on:
  pull_request:
    types: [labeled, synchronize, reopened]
  push:
    branches: ['main']
    tags: ['ciflow/benchmark/*']
  merge_group:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      suite: {description: "A suite, or an entry of pawl.yml"}
      filter: {description: "Globs on the cases' names"}
      baseline: {description: "The branch, tag or commit to compare with"}

permissions: {contents: read, pull-requests: read}

jobs:
  # This repository's own code. A pull request needs the label, and adding another label does nothing.
  benchmark:
    if: >-
      github.ref_type != 'tag' && (github.event_name != 'pull_request' ||
      contains(github.event.pull_request.labels.*.name, 'ciflow/benchmark') &&
      (!github.event.label || github.event.label.name == 'ciflow/benchmark') &&
      github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]')
    runs-on: ubuntu-24.04
    concurrency:
      group: pawl-${{ github.event.number || github.run_id }}-${{ github.run_attempt }}
      cancel-in-progress: true
    permissions: {contents: read, issues: write, pull-requests: write, statuses: write}
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: acme/pawl@v1
        with: {args: --bisect} # Finds the commit of each nightly alert.
        env: # Each of these is optional.
          PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
          PAWL_SLACK_URL: ${{ secrets.PAWL_SLACK_URL }}
          PAWL_WEBHOOK_URL: ${{ secrets.PAWL_WEBHOOK_URL }}
          PAWL_SMTP_URL: ${{ secrets.PAWL_SMTP_URL }}

  # Off until the repository's variable PAWL_A100_RUNNER or PAWL_H100_RUNNER holds a runner's label.
  gpu:
    if: >-
      (vars.PAWL_A100_RUNNER || vars.PAWL_H100_RUNNER) &&
      github.ref_type != 'tag' && (github.event_name != 'pull_request' ||
      contains(github.event.pull_request.labels.*.name, 'ciflow/benchmark') &&
      (!github.event.label || github.event.label.name == 'ciflow/benchmark') &&
      github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]')
    strategy:
      fail-fast: false
      matrix:
        gpu: ${{ fromJSON(!vars.PAWL_H100_RUNNER && '["A100"]' || !vars.PAWL_A100_RUNNER && '["H100"]' || '["A100", "H100"]') }}
    runs-on: ${{ matrix.gpu == 'A100' && vars.PAWL_A100_RUNNER || vars.PAWL_H100_RUNNER }}
    concurrency:
      group: pawl-${{ github.event.number || github.run_id }}-${{ github.run_attempt }}-${{ matrix.gpu }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: acme/pawl@v1
        with:
          args: --device cuda --no-publish ${{ vars.PAWL_GPU_SUITE }}
          machine: ${{ matrix.gpu }}
        env:
          PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}

  gpu-nightly:
    needs: [gpu, benchmark]
    if: "!cancelled() && github.event_name == 'schedule' && needs.gpu.result != 'skipped'"
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        gpu: ${{ fromJSON(!vars.PAWL_H100_RUNNER && '["A100"]' || !vars.PAWL_A100_RUNNER && '["H100"]' || '["A100", "H100"]') }}
    runs-on: ${{ matrix.gpu == 'A100' && vars.PAWL_A100_RUNNER || vars.PAWL_H100_RUNNER }}
    permissions: {contents: read, issues: write, statuses: write}
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: acme/pawl@v1
        with:
          command: nightly
          args: --bisect
          machine: ${{ matrix.gpu }}
        env:
          PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
          PAWL_SLACK_URL: ${{ secrets.PAWL_SLACK_URL }}
          PAWL_WEBHOOK_URL: ${{ secrets.PAWL_WEBHOOK_URL }}
          PAWL_SMTP_URL: ${{ secrets.PAWL_SMTP_URL }}

  # Off until the repository's variable PAWL_DASHBOARD is `artifact`, or `pages` for GitHub Pages too.
  dashboard:
    needs: [benchmark, gpu-nightly]
    if: >-
      !cancelled() && github.event_name == 'schedule' &&
      contains(fromJSON('["artifact", "pages"]'), vars.PAWL_DASHBOARD)
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - id: site
        uses: acme/pawl@v1
        with: {command: dashboard}
        env:
          PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
      - if: vars.PAWL_DASHBOARD == 'pages'
        uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ steps.site.outputs.output-folder }}

  # It replaces the repository's whole Pages site, which may be public even if the repository is not.
  pages:
    needs: dashboard
    if: "!cancelled() && needs.dashboard.result == 'success' && vars.PAWL_DASHBOARD == 'pages'"
    runs-on: ubuntu-24.04
    permissions: {pages: write, id-token: write}
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5

  # Code from a fork, a tag or Dependabot gets no secret and no write token. pawl-publish.yml posts for it.
  # For a self-hosted runner, write this file again with `pawl init --runner`, which adds an approval.
  untrusted:
    if: >-
      github.ref_type == 'tag' && !github.event.deleted ||
      contains(github.event.pull_request.labels.*.name, 'ciflow/benchmark') &&
      (!github.event.label || github.event.label.name == 'ciflow/benchmark') &&
      (github.event.pull_request.head.repo.full_name != github.repository || github.actor == 'dependabot[bot]')
    runs-on: ubuntu-24.04
    concurrency:
      group: pawl-${{ github.event.number || github.ref }}-${{ github.run_attempt }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: acme/pawl@v1
