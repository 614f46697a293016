# The workflow that a project's pawl-publish.yml calls. It posts for the runs that may not. It can write, so it must
# never check out or run their code: their artifacts are data to it.
name: Post

on:
  workflow_call:
    inputs:
      label: {type: string, default: ciflow/benchmark, description: "The label that asks for a pull request's run"}
      machines: {type: string, default: "", description: "In JSON, the labels of each runner that must have reported"}

jobs:
  publish:
    if: >-
      contains(fromJSON('["success", "failure"]'), github.event.workflow_run.conclusion) &&
      (startsWith(github.event.workflow_run.head_branch, format('{0}/', inputs.label)) ||
      startsWith(github.event.workflow_run.head_branch, 'dependabot') ||
      github.event.workflow_run.event == 'pull_request' &&
      (github.event.workflow_run.head_repository.full_name != github.repository ||
      github.event.workflow_run.actor.login == 'dependabot[bot]'))
    concurrency: pawl-publish-${{ github.event.workflow_run.head_sha }}
    uses: ./.github/workflows/job.yml
    with:
      command: publish
      machines: ${{ inputs.machines }}
