# shellcheck shell=bash
# What the action's scripts share.
set -euo pipefail

pawl_source=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# fail STATUS MESSAGE, with pawl's own exit statuses.
fail() {
  # On one line, so that a quoted input cannot start a command for the runner.
  echo "error: ${2//[$'\r\n']/ }" >&2
  exit "$1"
}

set_output() {
  echo "$1=$2" >>"$GITHUB_OUTPUT"
}

source_version() {
  sed -n 's/^project(pawl VERSION \([0-9.]*\).*/\1/p' "$pawl_source/CMakeLists.txt"
}

# The hash of everything that the tracker's build reads.
source_hash() (
  cd "$pawl_source"
  find CMakeLists.txt action cli cmake core dashboard_export flows overhead preload regress runner sdk -type f \
    ! -name '*.pyc' -print0 | LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -c1-32
)

# release_address VERSION
release_address() {
  echo "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/v$1/$(tarball_name "$1")"
}

tarball_name() {
  echo "pawl-$1-linux-$(uname -m).tar.gz"
}

# Returns 1 where apt is absent, or would ask for a password.
apt_get() {
  local as_root=()
  command -v apt-get >/dev/null || return 1
  ((EUID == 0)) || as_root=(sudo --non-interactive)
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 "$@" >&2
}

# Returns 1 if any of the packages is still missing.
install_packages() {
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "installing: ${missing[*]}" >&2
  # One broken third-party source must not stop the distribution's own packages.
  apt_get update || true
  apt_get install -y --no-install-recommends "${missing[@]}"
}
