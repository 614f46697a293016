#!/usr/bin/env bash
# wheel.sh FOLDER [BUILD]: writes the wheel, the release's tarball and their checksums there. Both hold the libraries
# that they need. With BUILD, they are made of that build, and so run only on systems as new as this one.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

dist=$1
version=$(sed -n 's/^project(pawl VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
settings=()

if [[ ${GITHUB_REF_TYPE:-} == tag ]]; then
  [[ $GITHUB_REF_NAME == "v$version" ]] ||
    fail "the tag is $GITHUB_REF_NAME, and CMakeLists.txt says $version; make them agree"
  settings+=("cmake.define.PAWL_ACTION=$GITHUB_REPOSITORY@v$version")
fi

# gather_licences FOLDER: of each package from which the wheel may take a library or a header.
gather_licences() {
  local unpacked
  mkdir -p "$1"
  sed -n 's/^ *"extracted_package_dir": "\(.*\)",$/\1/p' "$toolchain"/conda-meta/*.json | while read -r unpacked; do
    [[ ! -d $unpacked/info/licenses ]] || cp -rT "$unpacked/info/licenses" "$1/${unpacked##*/}"
  done
  cp /usr/share/doc/libzydis-dev/copyright "$1/zydis"
}

# conda-forge has neither Zydis nor Chart.js. The distribution's Zydis needs little of glibc, which auditwheel checks.
use_old_toolchain() {
  conda_installer >/dev/null || fail "a wheel is built with conda-forge's compilers; install micromamba"
  install_missing cmake ninja-build libjs-chart.js libzydis-dev
  toolchain=$PWD/build/wheel/toolchain
  local system
  system=$(uname -m | sed s/x86_64/64/)
  [[ -x $toolchain/bin/g++ ]] ||
    install_from_conda_forge build/wheel/toolchain "sysroot_linux-$system=2.34" "${wheel_conda_packages[@]}"
  cp -r --preserve=timestamps /usr/include/{Zydis,Zycore} "$toolchain/include"
  cp -a /usr/lib/*-linux-gnu/libZy*.so* "$toolchain/lib"
  export CXX=$toolchain/bin/g++ CXXFLAGS="-isystem $toolchain/include" LDFLAGS='' LD_LIBRARY_PATH=''
  export PKG_CONFIG=$toolchain/bin/pkg-config PKG_CONFIG_LIBDIR=$toolchain/lib/pkgconfig
  gather_licences "$toolchain/licenses"
  settings+=(build-dir=build/wheel/build "cmake.define.CMAKE_PREFIX_PATH=$toolchain")
  settings+=("cmake.define.PAWL_LICENSES=$toolchain/licenses")
  platform=$wheel_platform
}

use_build() {
  mkdir "$scratch/source"
  cat >"$scratch/source/CMakeLists.txt" <<TEXT
cmake_minimum_required(VERSION 3.22)
project(pawl NONE)
install(SCRIPT "$1/cmake_install.cmake" ALL_COMPONENTS)
include("$PWD/cmake/wheel.cmake")
TEXT
  settings+=("cmake.source-dir=$scratch/source")
  platform=auto
}

if (($# > 1)); then use_build "$2"; else install_wheel_tools && use_old_toolchain; fi
export PATH=$PWD/build/wheel/tools/bin:$PATH
python -m pip wheel --verbose --no-index --no-build-isolation --no-deps --wheel-dir "$scratch/built" \
  "${settings[@]/#/--config-settings=}" . >&2 || fail "the wheel did not build; the output is above"
# That glibc's start-up code asks for x86-64-v2, which a wheel's tag cannot say.
auditwheel repair --plat "$platform" --only-plat --disable-isa-ext-check --lib-sdir /lib/pawl \
  --wheel-dir "$scratch/dist" "$scratch"/built/*.whl >&2 || fail "auditwheel refused the wheel; its output is above"

python -m pip install --quiet --no-index --no-compile --target "$scratch/site" "$scratch"/dist/*.whl
mv "$scratch/site/pawl_ci" "$scratch/pawl-$version"
rm "$scratch/pawl-$version/__init__.py"
tar --create --directory "$scratch" --sort name --owner 0 --group 0 --numeric-owner --mtime @0 "pawl-$version" |
  gzip --no-name >"$scratch/dist/pawl-$version-linux-$(uname -m).tar.gz"

mkdir -p "$dist"
for file in "$scratch"/dist/*; do
  mv "$file" "$dist"
  (cd "$dist" && sha256sum "${file##*/}" | tee "${file##*/}.sha256")
done
# By this the action knows whether the release is of its own source.
bash -c 'source action/common.sh && source_hash' >"$dist/pawl-$version-linux-$(uname -m).tar.gz.source"
