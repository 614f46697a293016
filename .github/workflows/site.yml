# The workflow that writes a project's dashboard after each night's run.
name: Site

on:
  workflow_call:
    inputs:
      pages: {type: boolean, default: false, description: "Also replace the repository's GitHub Pages site"}
      branch: {type: string, default: "", description: "The baseline branch, if it is not the default one"}
      runners: {type: string, default: '[["ubuntu-24.04"]]', description: "In JSON; the first writes the site"}
    secrets:
      PAWL_DATABASE_URL: {required: false}

jobs:
  dashboard:
    if: github.event_name == 'schedule'
    permissions: {contents: read}
    uses: ./.github/workflows/job.yml
    with:
      settings: ${{ toJSON(inputs) }}
      runner: ${{ toJSON(fromJSON(inputs.runners)[0]) }}
      command: dashboard
    secrets:
      PAWL_DATABASE_URL: ${{ secrets.PAWL_DATABASE_URL }}

  pages:
    needs: dashboard
    if: inputs.pages
    runs-on: ubuntu-24.04
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
