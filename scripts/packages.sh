# shellcheck shell=bash disable=SC2034
# What building, testing and linting pawl need, and how each is installed.

mapfile -t tracker_packages < <(cut -d' ' -f1 "$(dirname "${BASH_SOURCE[0]}")/../cmake/packages.txt")
build_packages=(g++ cmake ninja-build pkg-config git postgresql valgrind libdnnl-dev libhwy-dev "${tracker_packages[@]}")
test_packages=(
  curl git-lfs golang-go hyperfine libbenchmark-dev libgmock-dev libgtest-dev librapidcheck-dev make nodejs openssl time
  bash-completion dpkg-dev file fish patchelf zsh
  python3-aiosmtpd python3-cmarkgfm python3-pytest python3-pytest-benchmark python3-yaml
  python3-dev python3-hatchling python3-pip python3-selenium python3-setuptools python3-venv python3-wheel
)
# Ubuntu has Chromium only as a snap. There the tests use a chromedriver on the PATH, or are skipped.
if grep -qsx ID=debian /etc/os-release; then test_packages+=(chromium chromium-driver); fi
lint_packages=(
  clang-format clang-tidy libomp-dev shellcheck
  eslint node-chart.js node-js-yaml node-typescript
)
lint_python_packages=(ruff==0.14.0 mypy==1.18.2)
harness_packages=(
  pytest==9.2.0 pytest-benchmark==5.3.1 pytest-codspeed==5.1.0 pytest-cov==7.1.0 pytest-xdist==3.9.0
  asv_runner==0.3.2 pympler==1.1 pip==25.3 setuptools==84.2.1
)
google_benchmark_version=1.9.5
new_numpy=numpy==2.4.6
torch_packages=(torch==2.16.0 "$new_numpy" torchao==0.18.0 transformers==5.27.1)
# The guide to PyTorch changes its pin to this version, and back.
old_numpy=numpy==1.24.4
actionlint_version=1.7.12
prettier_version=3.8.1
# Unlike the distributions' own, it passes over system headers, and so is much faster.
clang_tidy_version=22.1.0
postgres_version=18.6
# That libpqxx needs a newer compiler than Debian 12 has.
current_postgres_packages=(postgresql libpqxx=8.0.1 gxx_impl_linux-64)

wheel_python_packages=(scikit-build-core==1.2.1 auditwheel==6.8.2 patchelf==0.19.3.0)
# A wheel must start on Ubuntu 22.04, and its SDK must link there, so the compiler and the C++ libraries are as old as
# that. The libraries that speak TLS are not pinned, so that each release has their latest fixes.
wheel_platform=manylinux_2_35_$(uname -m)
wheel_conda_packages=(
  gxx=12 cpp-httplib=0.18.7 fmt=10.2.1 icu=73.2 libpqxx=7.8.1 tomlplusplus=3.3.0 utfcpp=3.2.1 yaml-cpp=0.8.0
  cli11 elfutils expat howardhinnant_date libboost-headers libcurl libpq nlohmann_json openssl=3 pkg-config rapidjson
  valgrind zlib
)

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "warning: this is not Debian or Ubuntu; install the equivalents of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "packages are missing; as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "installing: ${missing[*]}" >&2
  # One broken third-party source must not stop the distribution's own packages.
  "${as_root[@]}" apt-get update -qq || echo "warning: apt-get update failed; trying the lists as they are" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
    -o DPkg::Lock::Timeout=300 "${missing[@]}" || fail "could not install: ${missing[*]}"
}

conda_installer() {
  command -v micromamba || command -v mamba || command -v conda
}

# install_from_conda_forge FOLDER PACKAGE...
install_from_conda_forge() {
  "$(conda_installer)" create --quiet --yes --prefix "$PWD/$1" --override-channels --channel conda-forge \
    "${@:2}" >&2 || fail "could not install $2 from conda-forge"
}

# from_conda_forge PROGRAM VERSION PACKAGE [OTHER...]: prints its path. Without an installer, the one on the PATH.
from_conda_forge() {
  local program=$1 folder=build/$1-$2
  if [[ ! -x $folder/bin/$program ]]; then
    if ! conda_installer >/dev/null; then
      command -v "$program" || fail "$program is missing; install it, or micromamba to fetch it"
      return
    fi
    install_from_conda_forge "$folder" "$3=$2" "${@:4}"
  fi
  echo "$PWD/$folder/bin/$program"
}

# The tests install these wheels as a project's build would, with no network.
fetch_harnesses() {
  /usr/bin/python3 -m pip download --quiet --dest build/wheels "${harness_packages[@]}" ||
    fail "could not download: ${harness_packages[*]}"
  if conda_installer >/dev/null && [[ ! -d build/google-benchmark/lib ]]; then
    install_from_conda_forge build/google-benchmark "benchmark=$google_benchmark_version"
  fi
}

# Prints the bin folder of a current PostgreSQL.
current_postgres() {
  local initdb
  initdb=$(from_conda_forge initdb "$postgres_version" "${current_postgres_packages[@]}") || exit
  dirname "$initdb"
}

install_wheel_tools() {
  install_missing python3-venv
  [[ -x build/wheel/tools/bin/pip ]] || /usr/bin/python3 -m venv build/wheel/tools
  build/wheel/tools/bin/pip install --quiet "${wheel_python_packages[@]}" ||
    fail "could not install: ${wheel_python_packages[*]}"
}

install_torch() {
  install_missing python3-dev python3-venv
  [[ -x build/torch/bin/pip ]] || /usr/bin/python3 -m venv build/torch
  # Most of its modules are never imported, so they are compiled as they are needed.
  build/torch/bin/pip install --quiet --no-compile --no-cache-dir "${torch_packages[@]}" ||
    fail "could not install: ${torch_packages[*]}"
  local package
  for package in "$old_numpy" "$new_numpy"; do
    build/torch/bin/pip download --quiet --dest build/numpy-wheels "$package" || fail "could not download: $package"
  done
}
