# Written by `pawl init`. To upgrade pawl, change the version after the @, here and in pawl-publish.yml.
name: Benchmarks

on:
  pull_request:
    types: [opened, labeled, synchronize, reopened]
  push:
    branches: [@BRANCH_FILTER@]
    tags: [@TAG_FILTER@]
  merge_group:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      suite: {description: "A suite, or an entry of pawl.yml"}
      filter: {description: "Globs on the cases' names"}
      baseline: {description: "The branch, tag or commit to compare with"}

jobs:
  pawl:
    uses: @FOLDER@/measure.yml@REF@
    # Code from a fork, a tag or Dependabot gets neither these rights nor the secrets.
    permissions: {contents: read, issues: write, pull-requests: write, statuses: write}
    with:
      # setup: sudo apt-get install -y libbenchmark-dev # Installs your toolchain.
      label: @LABEL@@INPUTS@
    secrets: # Each of these is optional.
      PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}
      PAWL_SLACK_URL: ${{ secrets.PAWL_SLACK_URL }}
      PAWL_WEBHOOK_URL: ${{ secrets.PAWL_WEBHOOK_URL }}
      PAWL_SMTP_URL: ${{ secrets.PAWL_SMTP_URL }}
