name: pawl
description: Measures a commit, and says whether it made anything slower, larger or less accurate.
branding:
  icon: activity
  color: gray-dark

inputs:
  command:
    description: ci, plan, publish, nightly or dashboard; or install, which only puts pawl on the PATH.
    default: ci
  args:
    description: More arguments for that command. Quotes group words, and nothing is expanded.
    default: ""
  version:
    description: The release to install; by default PAWL_VERSION, or else that of the action's own source, if it has one.
    default: ""
  sha256:
    description: The checksums of that release's tarballs, one for each architecture; by default PAWL_SHA256.
    default: ""
  tarball:
    description: A URL or a path for the tarball, in place of the action's own releases; by default PAWL_TARBALL.
    default: ""
  token:
    description: For comments, statuses, issues and fetching history.
    default: ${{ github.token }}
  shards:
    description: For plan, the number of shards on each machine.
    default: "1"
  machines:
    description: For plan and publish, the machines' names with commas, or their labels as JSON lists; for plan also their number.
    default: ""
  shard:
    description: For ci, this job's part of the plan, such as 1/4. Such a job posts nothing.
    default: ""
  machine:
    description: For ci and nightly, a name that tells this job from the matrix's other machines.
    default: ""
  upload:
    description: false keeps the results out of the run's artifacts.
    default: "true"
  fork-pushes-approved:
    description: true lets a self-hosted runner take a fork's new push, where something else asks for approval.
    default: "false"

outputs:
  verdict:
    description: passed, failed, undecided, skipped or error.
    value: ${{ steps.pawl.outputs.verdict }}
  regressions:
    description: The number of regressions.
    value: ${{ steps.pawl.outputs.regressions }}
  headline:
    description: The verdict in one line.
    value: ${{ steps.pawl.outputs.headline }}
  base:
    description: The commit that the head was compared with.
    value: ${{ steps.pawl.outputs.base }}
  head:
    description: The commit that was judged.
    value: ${{ steps.pawl.outputs.head }}
  output-folder:
    description: Holds the results, the verdict, the comment and the profiles; or the dashboard's site.
    value: ${{ steps.pawl.outputs.output-folder }}
  hud-folder:
    description: Holds the HUD records alone.
    value: ${{ steps.pawl.outputs.hud-folder }}
  shards:
    description: From plan, a JSON list for a matrix, such as ["1/2","2/2"].
    value: ${{ steps.pawl.outputs.shards }}

# Every value reaches a script as a variable, and none is pasted into one.
runs:
  using: composite
  steps:
    - id: prepare
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/prepare.sh"'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_VERSION: ${{ inputs.version || env.PAWL_VERSION }}
        INPUT_SHA256: ${{ inputs.sha256 || env.PAWL_SHA256 }}
        INPUT_TARBALL: ${{ inputs.tarball || env.PAWL_TARBALL }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MACHINE: ${{ inputs.machine }}
        INPUT_FORK_PUSHES_APPROVED: ${{ inputs.fork-pushes-approved }}
        IS_FORK: ${{ github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository }}
        EVENT_ACTION: ${{ github.event.action }}
        AUTHOR: ${{ github.event.pull_request.user.login }}
        ACTION_REPOSITORY: ${{ github.action_repository || env.PAWL_REPOSITORY }}

    - name: Install the release
      if: steps.prepare.outputs.install == 'release'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/install-release.sh" "$PAWL_PREFIX"'
      env:
        PAWL_PREFIX: ${{ steps.prepare.outputs.prefix }}
        INPUT_VERSION: ${{ inputs.version || env.PAWL_VERSION || steps.prepare.outputs.version }}
        INPUT_SHA256: ${{ inputs.sha256 || env.PAWL_SHA256 || steps.prepare.outputs.sha256 }}
        INPUT_TARBALL: ${{ inputs.tarball || env.PAWL_TARBALL }}
        ACTION_REPOSITORY: ${{ github.action_repository || env.PAWL_REPOSITORY }}

    - id: cache
      if: steps.prepare.outputs.install == 'source'
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.cache-key }}

    - id: build
      name: Build the tracker
      if: steps.prepare.outputs.install == 'source' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/action/build.sh" "$PAWL_PREFIX"'
      env:
        PAWL_PREFIX: ${{ steps.prepare.outputs.prefix }}

    # Now, and not at the job's end: a failed verdict would skip it, and the benchmarks could have altered it.
    - if: steps.build.outcome == 'success'
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.cache-key }}

    - if: steps.prepare.outputs.download
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ steps.prepare.outputs.download }}
        merge-multiple: ${{ inputs.command == 'ci' }}
        path: ${{ steps.prepare.outputs.work }}/in
        run-id: ${{ github.event.workflow_run.id || github.run_id }}
        github-token: ${{ github.event.workflow_run && inputs.token || '' }}

    - id: pawl
      name: Run pawl
      shell: bash
      run: 'exec "$GITHUB_ACTION_PATH/action/run.sh" "$PAWL_PREFIX" "$PAWL_WORK"'
      env:
        PAWL_PREFIX: ${{ steps.prepare.outputs.prefix }}
        PAWL_WORK: ${{ steps.prepare.outputs.work }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_SHARDS: ${{ inputs.shards }}
        INPUT_MACHINES: ${{ inputs.machines }}
        INPUT_SHARD: ${{ inputs.shard }}
        INPUT_MACHINE: ${{ inputs.machine }}
        IS_FORK: ${{ github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository }}
        GITHUB_TOKEN: ${{ inputs.token }}

    # A re-run's artifact replaces that of the attempt before.
    - if: always() && steps.pawl.outcome != 'skipped' && steps.prepare.outputs.artifact && inputs.upload != 'false'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.prepare.outputs.artifact }}
        path: ${{ steps.prepare.outputs.work }}/out
        overwrite: true
        if-no-files-found: ignore
