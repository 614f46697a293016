#!/usr/bin/env bash
# gpu_pack.sh ARCHIVE: packs the built tracker, and what else `./dev gpu-check` needs on a machine with no network.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
root=$scratch/pawl-gpu
packed=$root/packed
mkdir -p "$packed/headers" "$(dirname "$1")"

git ls-files -z --cached --others --exclude-standard -- dev 'CMake*' scripts cmake sdk preload kernels benchmarks \
  evaluation examples | xargs -0 cp --parents --target-directory "$root"
cp -r /usr/include/{fmt,nlohmann} "$packed/headers"

# A bare machine has glibc and the compiler's runtime, but none of the libraries that a release leaves to the system.
action/bundle.sh build "$packed"
ldd build/bin/pawl | awk '$3 && $1 !~ /^lib(c|m|resolv|stdc\+\+|gcc_s)\.so/ { print $1, $3 }' | while read -r name file; do
  cp --dereference "$file" "$packed/lib/pawl/$name"
done
# Unlike a run path, this kind of path serves the libraries' own libraries too.
# shellcheck disable=SC2016
patchelf --force-rpath --set-rpath '$ORIGIN/../lib/pawl' "$packed/bin/pawl"

tar --create --gzip --file "$1" --directory "$scratch" --owner 0 --group 0 pawl-gpu
echo "wrote $1 ($(du -m "$1" | cut -f1) MB); on the GPU machine, unpack it and run pawl-gpu/dev gpu-check"
