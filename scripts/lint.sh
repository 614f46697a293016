#!/usr/bin/env bash
# lint.sh quick|tidy: runs clang-tidy, which is slow, or all the other linters and the type checker.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Tracked files, and new ones that git does not ignore.
files() {
  git ls-files -z --cached --others --exclude-standard -- "$@"
}

# The analyzer follows a unit into the sources that it includes only if the unit's path holds this word.
tidy_folder=build/UnifiedSource

# tidy CHECKS: lints the files that standard input names.
tidy() {
  xargs -0 -r -n 1 -P "$jobs" "$clang_tidy" -p "$tidy_folder" --quiet --checks="$1" 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
}

# units PATHSPEC...: the build's units, each of many sources, and the other files that the paths name.
# Most of a file's time goes into its headers, which a unit reads once.
units() {
  local units
  mapfile -t units < <(sed -n 's/.*"file": "\(.*\.cxx\)".*/\1/p' "$tidy_folder/compile_commands.json")
  printf '%s\0' "${units[@]}"
  files "$@" | grep -zvxFf <(sed -n 's/^#include "\(.*\)"$/\1/p' "${units[@]}" | xargs -d '\n' realpath --relative-to=.)
}

lint_with_clang_tidy() {
  clang_tidy=$(from_conda_forge clang-tidy "$clang_tidy_version" clang-tools \
    "clang-${clang_tidy_version%%.*}=$clang_tidy_version" "llvm-openmp=$clang_tidy_version")
  configure tidy
  if ! grep -q /kernels/cuda/ "$tidy_folder/compile_commands.json"; then
    echo "warning: with no CUDA Toolkit, the CUDA code is neither built nor linted" >&2
    units '*.cpp' ':!*/cuda/*' ':!tests/gpu_timing' | tidy -bugprone-suspicious-include
    return
  fi
  units '*.cpp' | tidy -bugprone-suspicious-include
  # Device code, as the tests compile it for the CPU. It indexes shared memory in 32 bits, and copies bits into halves.
  files 'kernels/cuda/*.cu' |
    tidy -bugprone-implicit-widening-of-multiplication-result,-bugprone-sizeof-expression,-bugprone-undefined-memory-manipulation
}

# This actionlint predates the fields that tell a reusable workflow where it comes from.
actionlint() {
  "$actionlint" -ignore 'property "workflow_(repository|sha)" is not defined'
}

# lint_generated [OPTION...]: the workflows of `pawl init`, beside those that they call so that the inputs are checked.
lint_generated() (
  pawl=$PWD/build/bin/pawl
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  git init --quiet --initial-branch main "$folder"
  mkdir -p "$folder/.github/workflows" "$folder/.git/pawl-action"
  cp .github/workflows/{measure,suite,job,post,site}.yml "$folder/.github/workflows"
  cp action.yml "$folder/.git/pawl-action"
  cd "$folder"
  output=$("$pawl" init --action ./ "$@" 2>&1) || fail "pawl init failed:"$'\n'"$output"
  actionlint
)

lint_workflows() {
  actionlint=$(from_conda_forge actionlint "$actionlint_version" actionlint)
  actionlint
  compile build pawl
  lint_generated
  lint_generated --runner self-hosted,linux --runner ubuntu-24.04-arm --shards 4 --gpu h100 --dashboard pages
}

lint_pages() {
  local prettier settings=dashboard_export/site_lint
  prettier=$(from_conda_forge prettier "$prettier_version" prettier)
  "$prettier" --print-width 120 --object-wrap collapse --log-level warn --check dashboard_export/site "$settings"
  # A Node.js that is not the distribution's does not look there by itself.
  NODE_PATH=/usr/share/nodejs /usr/bin/eslint --no-eslintrc --config "$settings/eslintrc.yml" --format unix \
    dashboard_export/site
  /usr/bin/tsc --project "$settings"
  /usr/bin/tsc --project "$settings/tsconfig.loader.json"
}

lint_quickly() {
  [[ -x build/lint/bin/pip ]] || /usr/bin/python3 -m venv build/lint
  build/lint/bin/pip install --quiet "${lint_python_packages[@]}"
  files '*.cpp' '*.h' '*.cu' '*.cuh' | xargs -0 clang-format --dry-run --Werror
  shellcheck dev .ci/run scripts/*.sh cmake/prerm evaluation/run evaluation/*.sh action/*.sh action/on-demand/*
  lint_workflows
  lint_pages
  build/lint/bin/ruff check
  build/lint/bin/ruff format --check
  build/lint/bin/mypy
}

install_missing "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"
if [[ $1 == tidy ]]; then
  lint_with_clang_tidy
else
  configure_for_development
  lint_quickly
fi
