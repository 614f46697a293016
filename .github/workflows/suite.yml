# The jobs of one run, for measure.yml. A job that names no permissions posts, and has its caller's.
name: Suite

on:
  workflow_call:
    inputs:
      settings: {type: string, required: true, description: "The inputs of measure.yml, in JSON"}
      trusted: {type: boolean, required: true}
    secrets:
      PAWL_DATABASE_URL: {required: false}
      PAWL_SLACK_URL: {required: false}
      PAWL_WEBHOOK_URL: {required: false}
      PAWL_SMTP_URL: {required: false}
      PAWL_ENV: {required: false}

jobs:
  # With one runner and no GPU, this job is the whole run.
  benchmark:
    if: "!fromJSON(fromJSON(inputs.settings).runners)[1] && fromJSON(inputs.settings).shards == 1"
    uses: ./.github/workflows/job.yml
    with:
      settings: ${{ inputs.settings }}
      runner: ${{ toJSON(fromJSON(fromJSON(inputs.settings).runners)[0]) }}
      args: ${{ inputs.trusted && !fromJSON(fromJSON(inputs.settings).gpus)[0] && '--bisect' || '--no-publish' }}
    secrets:
      PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
      PAWL_SLACK_URL: ${{ secrets.PAWL_SLACK_URL }}
      PAWL_WEBHOOK_URL: ${{ secrets.PAWL_WEBHOOK_URL }}
      PAWL_SMTP_URL: ${{ secrets.PAWL_SMTP_URL }}
      PAWL_ENV: ${{ secrets.PAWL_ENV }}

  plan:
    if: fromJSON(fromJSON(inputs.settings).runners)[1] || fromJSON(inputs.settings).shards != 1
    permissions: {contents: read, pull-requests: read}
    uses: ./.github/workflows/job.yml
    with:
      settings: ${{ inputs.settings }}
      runner: ${{ toJSON(fromJSON(fromJSON(inputs.settings).runners)[0]) }}
      command: plan
      machines: ${{ fromJSON(inputs.settings).runners }}
    secrets:
      PAWL_ENV: ${{ secrets.PAWL_ENV }}
      PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}

  shard:
    needs: plan
    strategy:
      fail-fast: false
      matrix:
        runner: ${{ fromJSON(fromJSON(inputs.settings).runners) }}
        shard: ${{ fromJSON(needs.plan.outputs.shards) }}
    permissions: {contents: read, pull-requests: read}
    uses: ./.github/workflows/job.yml
    with:
      settings: ${{ inputs.settings }}
      runner: ${{ toJSON(matrix.runner) }}
      shard: ${{ matrix.shard }}
    secrets:
      PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
      PAWL_ENV: ${{ secrets.PAWL_ENV }}

  gpu:
    if: fromJSON(fromJSON(inputs.settings).gpus)[0]
    strategy:
      fail-fast: false
      matrix:
        runner: ${{ fromJSON(fromJSON(inputs.settings).gpus) }}
    permissions: {contents: read, pull-requests: read}
    uses: ./.github/workflows/job.yml
    with:
      settings: ${{ inputs.settings }}
      runner: ${{ toJSON(matrix.runner) }}
      args: ${{ fromJSON(inputs.settings).gpu-args }} --no-publish
    secrets:
      PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
      PAWL_ENV: ${{ secrets.PAWL_ENV }}

  # A job that died must fail the verdict, but one that a newer push cancelled must not.
  merge:
    needs: [benchmark, plan, shard, gpu]
    if: >-
      !cancelled() && inputs.trusted && (needs.plan.result != 'skipped' || needs.gpu.result != 'skipped') &&
      !(github.event_name == 'pull_request' && contains(needs.*.result, 'cancelled'))
    uses: ./.github/workflows/job.yml
    with:
      command: publish
      machines: ${{ fromJSON(inputs.settings).runners }},${{ fromJSON(inputs.settings).gpus }}

  # Each machine confirms its own timings. They do so in turn, so that they share an alert's issue.
  nightly:
    needs: merge
    if: "!cancelled() && github.event_name == 'schedule' && needs.merge.result != 'skipped'"
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        runner: ${{ fromJSON(fromJSON(inputs.settings).runners) }}
    uses: ./.github/workflows/job.yml
    with:
      settings: ${{ inputs.settings }}
      runner: ${{ toJSON(matrix.runner) }}
      command: nightly
      args: --bisect
    secrets:
      PAWL_ENV: ${{ secrets.PAWL_ENV }}
      PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
      PAWL_SLACK_URL: ${{ secrets.PAWL_SLACK_URL }}
      PAWL_WEBHOOK_URL: ${{ secrets.PAWL_WEBHOOK_URL }}
      PAWL_SMTP_URL: ${{ secrets.PAWL_SMTP_URL }}

  gpu-nightly:
    needs: [gpu, nightly]
    if: "!cancelled() && github.event_name == 'schedule' && needs.gpu.result != 'skipped'"
    strategy:
      fail-fast: false
      max-parallel: 1
      matrix:
        runner: ${{ fromJSON(fromJSON(inputs.settings).gpus) }}
    uses: ./.github/workflows/job.yml
    with:
      settings: ${{ inputs.settings }}
      runner: ${{ toJSON(matrix.runner) }}
      command: nightly
      args: --bisect
    secrets:
      PAWL_ENV: ${{ secrets.PAWL_ENV }}
      PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
      PAWL_SLACK_URL: ${{ secrets.PAWL_SLACK_URL }}
      PAWL_WEBHOOK_URL: ${{ secrets.PAWL_WEBHOOK_URL }}
      PAWL_SMTP_URL: ${{ secrets.PAWL_SMTP_URL }}
