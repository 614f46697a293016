# Written by `pawl init`. It posts for the runs that may not. It can write, so it must never check out or
# run their code: their artifacts are data to it.
name: Publish benchmarks

on:
  workflow_run:
    workflows: [Benchmarks]
    types: [completed]

permissions: {actions: read, contents: read, pull-requests: write, statuses: write}

jobs:
  publish:
    if: >-
      contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion) &&
      (startsWith(github.event.workflow_run.head_branch, 'ciflow/benchmark/') ||
      github.event.workflow_run.event == 'pull_request' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      github.event.workflow_run.actor.login == 'dependabot[bot]'))
    runs-on: ubuntu-24.04
    concurrency: pawl-publish-${{ github.event.workflow_run.head_sha }}
    steps:
      - uses: actions/checkout@v7
        with: {persist-credentials: false}
      - uses: acme/pawl@v1
        with: {command: publish}
