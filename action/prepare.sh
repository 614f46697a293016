#!/usr/bin/env bash
# Checks the action's inputs, and tells its other steps what to install, download and upload.
# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

system_name() {
  sed -n 's/^\(ID\|VERSION_ID\)=//p' /etc/os-release | tr -cd 'A-Za-z0-9.'
}

# The workflow's condition should have kept such a job off the runner. This catches an edited `runs-on`.
refuse_unapproved_push() {
  [[ ${RUNNER_ENVIRONMENT:-} == self-hosted && $IS_FORK == true && $EVENT_ACTION != labeled ]] || return 0
  [[ $INPUT_FORK_PUSHES_APPROVED == true ]] ||
    fail 2 "a self-hosted runner takes a fork's commit only when a maintainer adds the label; review the new commits, then remove the label and add it again"
}

# A maintainer who adds the label is the actor, so a workflow that goes by the actor gives the new dependency its secrets.
refuse_secrets_for_dependabot() {
  [[ ($AUTHOR == 'dependabot[bot]' || ${GITHUB_REF:-} == refs/heads/dependabot*) && $INPUT_COMMAND != publish ]] || return 0
  [[ -z ${PAWL_DATABASE_URL:-}${PAWL_SLACK_URL:-}${PAWL_WEBHOOK_URL:-}${PAWL_SMTP_URL:-}${PAWL_HUD_TOKEN:-}${PAWL_ENV:-} ]] ||
    fail 2 "this job would run Dependabot's code beside the repository's secrets; delete pawl's two workflows, and run pawl init"
}

# Pins the release of the source's version, if that was built from this very source. So a tag or a hash finds it.
pin_own_release() {
  local version address download=(curl --fail --silent --location --retry 2 --connect-timeout 30 --max-time 60)
  version=$(source_version)
  address=$(release_address "$version")
  [[ -n $ACTION_REPOSITORY && $("${download[@]}" "$address.source") == "$(source_hash)" ]] || return 0
  INPUT_SHA256=$("${download[@]}" "$address.sha256" | grep -Eom1 '^[0-9a-f]{64}') ||
    fail 3 "release v$version has no checksum for $(tarball_name "$version"); run the job again"
  INPUT_VERSION=$version
  set_output version "$version"
  set_output sha256 "$INPUT_SHA256"
}

# An artifact's name is unique in its run, and holds none of / : and the like.
job_name() {
  local name=${INPUT_MACHINE:-results}
  [[ $name =~ ^[A-Za-z0-9_.-]+$ ]] || name=${name//[^A-Za-z0-9_.-]/-}-$(sha256sum <<<"$name" | cut -c1-6)
  echo "$name${INPUT_SHARD:+-${INPUT_SHARD/\//of}}"
}

[[ $(uname -s) == Linux ]] || fail 3 "pawl runs on Linux; choose another runner"
[[ $INPUT_SHARD =~ ^([0-9]+/[0-9]+)?$ ]] || fail 2 "the input 'shard' is '$INPUT_SHARD'; write it as 1/4"
refuse_unapproved_push
refuse_secrets_for_dependabot

case $INPUT_COMMAND in
ci)
  set_output artifact "pawl-part-$(job_name)"
  [[ -z $INPUT_SHARD ]] || set_output download pawl-part-plan
  ;;
plan) set_output artifact pawl-part-plan ;;
publish)
  set_output artifact pawl-report
  set_output download 'pawl-part-*'
  ;;
nightly) set_output artifact "pawl-nightly-$(job_name)" ;;
dashboard) set_output artifact pawl-dashboard ;;
install) ;;
*) fail 2 "the input 'command' is '$INPUT_COMMAND'; choose ci, plan, publish, nightly, dashboard or install" ;;
esac

# Outside the workspace, which a fork's files must not reach and a checkout cleans.
work=$(mktemp -d "$RUNNER_TEMP/pawl-job.XXXXXX")
mkdir "$work/in" "$work/out"
set_output work "$work"

[[ -n $INPUT_VERSION$INPUT_SHA256$INPUT_TARBALL ]] || pin_own_release
if [[ -n $INPUT_VERSION$INPUT_SHA256$INPUT_TARBALL ]]; then
  method=release
  key=release-$(sha256sum <<<"$INPUT_VERSION $INPUT_SHA256" | cut -c1-32)
else
  method=source
  key=$(system_name)-$(uname -m)-$(source_hash)
fi
prefix=$RUNNER_TEMP/pawl-$key
set_output prefix "$prefix"
set_output cache-key "pawl-$key"
# An earlier step of this job may have installed it.
[[ -x $prefix/bin/pawl ]] || set_output install $method
