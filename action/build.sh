#!/usr/bin/env bash
# build.sh PREFIX [CMAKE OPTION...]: builds the tracker and the SDK alone, and installs them there.
# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

mapfile -t packages < <(cut -d' ' -f1 "$pawl_source/cmake/packages.txt")
packages+=(g++ cmake ninja-build pkg-config)

# The SDK counts instructions only if it was built with these, and most jobs never need Valgrind itself.
borrow_valgrind_headers() {
  (cd "$scratch" && { apt-get -qq download valgrind || { apt_get update && apt-get -qq download valgrind; }; }) &&
    dpkg-deb --extract "$scratch"/valgrind_*.deb "$scratch/valgrind" &&
    export CPLUS_INCLUDE_PATH=$scratch/valgrind/usr/include${CPLUS_INCLUDE_PATH:+:$CPLUS_INCLUDE_PATH}
}

prefix=$1
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
install_packages "${packages[@]}" ||
  echo "warning: could not install packages; the build needs the equivalents of: ${packages[*]}" >&2
[[ -f /usr/include/valgrind/callgrind.h ]] || borrow_valgrind_headers ||
  echo "warning: without Valgrind's headers, this build of the SDK cannot count instructions" >&2

# The job's compiler and flags are for its own code, and this build is cached for other machines.
unset CXX CXXFLAGS LDFLAGS
{
  cmake -S "$pawl_source" -B "$scratch/build" -G Ninja -DCMAKE_BUILD_TYPE=Release -DPAWL_BUILD_BENCHMARKS=OFF \
    -DPAWL_BUILD_TESTS=OFF "${@:2}" && cmake --build "$scratch/build" --parallel "$(nproc)"
} || fail 3 "pawl did not build, and the output is above; a release needs no build: give the inputs 'version' and 'sha256'"
"$pawl_source/action/bundle.sh" "$scratch/build" "$prefix"
