#!/usr/bin/env bash
# lint.sh quick|tidy: runs clang-tidy, which is slow, or all the other linters and the type checker.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

# Tracked files, and new ones that git does not ignore.
files() {
  git ls-files -z --cached --others --exclude-standard -- "$@"
}

# tidy CHECKS PATHSPEC...
tidy() {
  files "${@:2}" | xargs -0 -r -n 1 -P "$jobs" "$clang_tidy" -p build/edit --quiet --checks="$1" 2>&1 |
    sed -E '/^[0-9]+ warnings? generated\.$/d'
}

lint_with_clang_tidy() {
  clang_tidy=$(from_conda_forge clang-tidy "$clang_tidy_version" clang-tools \
    "clang-${clang_tidy_version%%.*}=$clang_tidy_version" "llvm-openmp=$clang_tidy_version")
  # Linting file by file also shows that each source includes what it needs.
  configure edit
  if ! grep -q /kernels/cuda/ build/edit/compile_commands.json; then
    echo "warning: with no CUDA Toolkit, the CUDA code is neither built nor linted" >&2
    tidy '' '*.cpp' ':!*/cuda/*' ':!tests/gpu_timing'
    return
  fi
  tidy '' '*.cpp'
  # Device code, as the tests compile it for the CPU. It indexes shared memory in 32 bits, and copies bits into halves.
  tidy -bugprone-implicit-widening-of-multiplication-result,-bugprone-sizeof-expression,-bugprone-undefined-memory-manipulation \
    'kernels/cuda/*.cu'
}

# lint_generated [OPTION...]: the workflows of `pawl init`, beside the action so that its inputs are checked.
lint_generated() (
  pawl=$PWD/build/bin/pawl
  folder=$(mktemp -d)
  trap 'rm -rf "$folder"' EXIT
  cp action.yml "$folder"
  cd "$folder"
  git init --quiet --initial-branch main
  output=$("$pawl" init --action ./ "$@" 2>&1) || fail "pawl init failed:"$'\n'"$output"
  "$actionlint"
)

lint_workflows() {
  actionlint=$(from_conda_forge actionlint "$actionlint_version" actionlint)
  "$actionlint"
  compile build pawl
  lint_generated
  lint_generated --shards 4
  lint_generated --runner self-hosted,linux
  lint_generated --runner self-hosted,linux --runner ubuntu-24.04-arm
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
  shellcheck dev .ci/run scripts/*.sh cmake/prerm evaluation/run action/*.sh action/on-demand/*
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
