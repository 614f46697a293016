# The workflow that a project's pawl.yml calls. It decides which events are measured, and with what rights.
name: Measure

on:
  workflow_call:
    inputs:
      label: {type: string, default: ciflow/benchmark, description: "The label that asks for a pull request's run"}
      setup: {type: string, default: "", description: "A script that installs the toolchain, run before each build"}
      branch: {type: string, default: "", description: "The baseline branch, if it is not the default one"}
      submodules: {type: boolean, default: false}
      lfs: {type: boolean, default: false}
      runners: {type: string, default: '[["ubuntu-24.04"]]', description: "In JSON, each runner's labels"}
      shards: {type: number, default: 1, description: "The number of jobs on each runner"}
      gpus: {type: string, default: "[]", description: "As runners, for the GPU jobs, which count as self-hosted"}
      gpu-args: {type: string, default: --device cuda, description: "What those jobs select"}
      timeout: {type: number, default: 340, description: "The minutes that pawl has in each job"}
      self-hosted: {type: boolean, default: false, description: "A fork's new push waits for the label again"}
    secrets:
      PAWL_DATABASE_URL: {required: false}
      PAWL_SLACK_URL: {required: false}
      PAWL_WEBHOOK_URL: {required: false}
      PAWL_SMTP_URL: {required: false}
      PAWL_ENV: {required: false, description: "More variables for pawl, as lines of NAME=VALUE"}

jobs:
  # This repository's own code. A pull request needs the label, and adding another label does nothing. Dependabot's
  # code is known by its author, as the actor is whoever added the label, and by its branch, which post.yml can see.
  own:
    if: >-
      github.ref_type != 'tag' && !startsWith(github.ref, 'refs/heads/dependabot') &&
      (github.event_name != 'pull_request' ||
      contains(github.event.pull_request.labels.*.name, inputs.label) &&
      (!github.event.label || github.event.label.name == inputs.label) &&
      github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' &&
      github.event.pull_request.user.login != 'dependabot[bot]' &&
      !startsWith(github.event.pull_request.head.ref, 'dependabot'))
    concurrency:
      group: pawl-${{ github.event.number || github.run_id }}-${{ github.run_attempt }}
      cancel-in-progress: true
    uses: ./.github/workflows/suite.yml
    with:
      settings: ${{ toJSON(inputs) }}
      trusted: true
    secrets:
      PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
      PAWL_SLACK_URL: ${{ secrets.PAWL_SLACK_URL }}
      PAWL_WEBHOOK_URL: ${{ secrets.PAWL_WEBHOOK_URL }}
      PAWL_SMTP_URL: ${{ secrets.PAWL_SMTP_URL }}
      PAWL_ENV: ${{ secrets.PAWL_ENV }}

  # Code from a fork, a tag or Dependabot gets no secret and no write token. post.yml posts for it.
  untrusted:
    if: >-
      github.ref_type == 'tag' && !github.event.deleted || startsWith(github.ref, 'refs/heads/dependabot') ||
      contains(github.event.pull_request.labels.*.name, inputs.label) &&
      (!github.event.label || github.event.label.name == inputs.label) &&
      (github.event.pull_request.head.repo.full_name != github.repository &&
      (!inputs.self-hosted && !fromJSON(inputs.gpus)[0] || github.event.action == 'labeled') ||
      github.event.pull_request.head.repo.full_name == github.repository && (github.actor == 'dependabot[bot]' ||
      github.event.pull_request.user.login == 'dependabot[bot]' ||
      startsWith(github.event.pull_request.head.ref, 'dependabot')))
    permissions: {contents: read, pull-requests: read}
    concurrency:
      group: pawl-${{ github.event.number || github.ref }}-${{ github.run_attempt }}
      cancel-in-progress: true
    uses: ./.github/workflows/suite.yml
    with:
      settings: ${{ toJSON(inputs) }}
      trusted: false
