#!/usr/bin/env bash
# run.sh PREFIX WORK: runs the pawl that is installed in PREFIX, from WORK/in to WORK/out.
# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

prefix=$1
work=$2

install_libraries() {
  "$prefix/bin/pawl" --version >/dev/null 2>&1 || install_packages libcurl4 libpq5 ca-certificates || true
  "$prefix/bin/pawl" --version >&2 ||
    fail 3 "pawl does not start here; install libcurl 4, libpq 5 and OpenSSL 3, or leave out 'version' to build it from source"
}

keeps_private_store() {
  [[ $INPUT_COMMAND == ci || $INPUT_COMMAND == nightly || $INPUT_COMMAND == dashboard ]] &&
    [[ -z ${PAWL_DATABASE_URL:-} && $IS_FORK != true ]] &&
    [[ ${RUNNER_ENVIRONMENT:-} == self-hosted || -n ${PAWL_HOME:-} ]]
}

has_postgresql() {
  command -v initdb >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null
}

# Quotes group words, as in a shell, but nothing is expanded or run.
read_arguments() {
  xargs --no-run-if-empty printf '%s\0' <<<"$INPUT_ARGS" >"$work/arguments" ||
    fail 2 "the input 'args' has a quote that is never closed; close it"
  mapfile -d '' arguments <"$work/arguments"
}

# The labels of each runner in [["a"],["b","c"]] name a machine: a,b+c.
machine_names() {
  tr -d '[:space:]' <<<"$INPUT_MACHINES" | sed -E 's/","/+/g; s/[]["]//g; s/,+$//'
}

# A reusable workflow takes no variables from its caller, so they come in one secret.
read_variables() {
  local line
  while IFS= read -r line; do
    [[ -z $line || $line =~ ^[A-Za-z_][A-Za-z0-9_]*= ]] || fail 2 "each line of the secret PAWL_ENV must be NAME=VALUE"
    [[ -z $line ]] || variables+=("$line")
  done <<<"${PAWL_ENV//$'\r'/}"
}

install_libraries
# CMake's find_package(pawl) finds the SDK through the PATH too.
echo "$prefix/bin" >>"$GITHUB_PATH"
[[ $INPUT_COMMAND != install ]] || exit 0
export PATH=$prefix/bin:$PATH:$pawl_source/action/on-demand

if keeps_private_store && ! has_postgresql; then
  install_packages postgresql || echo "warning: could not install PostgreSQL, which history needs" >&2
fi

variables=()
[[ -z ${PAWL_ENV:-} ]] || read_variables
read_arguments
case $INPUT_COMMAND in
ci)
  own=(--out "$work/out")
  [[ -z $INPUT_MACHINE ]] || own+=("--machine=$INPUT_MACHINE")
  [[ -z $INPUT_SHARD ]] || own+=(--shard "$INPUT_SHARD" --plan "$work/in/plan.json" --no-publish)
  ;;
plan)
  own=(--out "$work/out/plan.json" "--shards=$INPUT_SHARDS")
  [[ -z $INPUT_MACHINES ]] || own+=("--machines=$(machine_names)")
  ;;
publish)
  own=("$work/in" --out "$work/out")
  [[ -z $INPUT_MACHINES ]] || own+=("--expect=$(machine_names)")
  ;;
nightly) own=(--out "$work/out") ;;
dashboard)
  # An empty site would replace the last good one.
  [[ -n ${PAWL_DATABASE_URL:-} ]] || keeps_private_store ||
    fail 2 "this runner keeps no history for the dashboard to show; set the secret PAWL_DATABASE_URL"
  set_output output-folder "$work/out"
  own=("$work/out")
  ;;
esac
unset PAWL_ENV
((${#variables[@]} == 0)) || export "${variables[@]}"
exec pawl "$INPUT_COMMAND" "${own[@]}" "${arguments[@]}"
