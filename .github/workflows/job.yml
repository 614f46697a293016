# One job of the other reusable workflows: a checkout, the project's set-up, and the action.
name: Job

on:
  workflow_call:
    inputs:
      settings: {type: string, default: "{}", description: "The inputs of the workflow that the project called, in JSON"}
      runner: {type: string, default: '["ubuntu-24.04"]'}
      command: {type: string, default: ci}
      args: {type: string, default: ""}
      machines: {type: string, default: ""}
      shard: {type: string, default: ""}
    outputs:
      shards: {value: "${{ jobs.job.outputs.shards }}"}
    secrets:
      PAWL_DATABASE_URL: {required: false}
      PAWL_SLACK_URL: {required: false}
      PAWL_WEBHOOK_URL: {required: false}
      PAWL_SMTP_URL: {required: false}
      PAWL_ENV: {required: false}

jobs:
  job:
    name: pawl ${{ inputs.command }}
    runs-on: ${{ fromJSON(inputs.runner) }}
    # GitHub calls a job that runs out of time cancelled, but such a step failed, so the limit is on the step.
    timeout-minutes: 7200
    outputs:
      shards: ${{ steps.pawl.outputs.shards }}
    steps:
      # A schedule starts on the default branch, whatever the baseline is.
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          ref: ${{ github.event_name == 'schedule' && fromJSON(inputs.settings).branch || '' }}
          submodules: ${{ fromJSON(inputs.settings).submodules && 'recursive' || 'false' }}
          lfs: ${{ fromJSON(inputs.settings).lfs || false }}
      # The action of this workflow's own commit. In .git it is none of the project's files.
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
          repository: ${{ job.workflow_repository }}
          ref: ${{ job.workflow_sha }}
          path: .git/pawl-action
      - if: inputs.command != 'publish' && hashFiles('.github/actions/pawl-setup/action.yml')
        uses: ./.github/actions/pawl-setup
      - name: Set up
        if: fromJSON(inputs.settings).setup
        run: bash -eo pipefail -c "$SETUP"
        env:
          SETUP: ${{ fromJSON(inputs.settings).setup }}
      - id: pawl
        uses: ./.git/pawl-action
        timeout-minutes: ${{ fromJSON(inputs.settings).timeout || 340 }}
        with:
          command: ${{ inputs.command }}
          args: ${{ inputs.args }}
          shards: ${{ fromJSON(inputs.settings).shards }}
          machines: ${{ inputs.machines }}
          shard: ${{ inputs.shard }}
          machine: ${{ join(fromJSON(inputs.runner), '+') }}
        env:
          PAWL_REPOSITORY: ${{ job.workflow_repository }}
          PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
          PAWL_SLACK_URL: ${{ secrets.PAWL_SLACK_URL }}
          PAWL_WEBHOOK_URL: ${{ secrets.PAWL_WEBHOOK_URL }}
          PAWL_SMTP_URL: ${{ secrets.PAWL_SMTP_URL }}
          PAWL_ENV: ${{ secrets.PAWL_ENV }}
      - if: fromJSON(inputs.settings).pages
        uses: actions/upload-pages-artifact@v5
        with:
          path: ${{ steps.pawl.outputs.output-folder }}
