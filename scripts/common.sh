# shellcheck shell=bash
# What ./dev and the scripts beside this one share. They all run in the repository's root.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# shellcheck source=scripts/packages.sh
source "$PWD/scripts/packages.sh"

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

fail() {
  echo "error: $*" >&2
  exit 3
}

has_gpu() {
  [[ -e /dev/nvidiactl || -e /dev/dxg ]]
}

# configure PRESET
configure() {
  local output
  output=$(cmake --preset "$1" 2>&1) || fail "cmake failed:"$'\n'"$output"
}

# compile FOLDER TARGET...
compile() {
  cmake --build "$1" --parallel "$jobs" --target "${@:2}" ||
    fail "the build failed; its output is above"
}

configure_for_development() {
  install_missing "${build_packages[@]}" "${test_packages[@]}"
  # A newer compiler's new warnings stop CI, but not a user's build.
  if [[ -n ${CI:-} ]]; then configure ci; else configure test; fi
}
