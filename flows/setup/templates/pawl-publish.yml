# Written by `pawl init`. It posts the verdicts of the runs that may not, and runs none of their code.
name: Publish benchmarks

on:
  workflow_run:
    workflows: [Benchmarks]
    types: [completed]

jobs:
  pawl:
    uses: @FOLDER@/post.yml@REF@
    permissions: {actions: read, contents: read, pull-requests: write, statuses: write}
    with:
      label: @LABEL@@MACHINES@
