#!/usr/bin/env bash
# bundle.sh BUILD PREFIX: installs the tracker and the SDK so that they also run on other machines.
# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

build=$1
prefix=$2
cmake --install "$build" --prefix "$prefix" --component tracker --strip >/dev/null
cmake --install "$build" --prefix "$prefix" --component sdk >/dev/null
mkdir -p "$prefix/lib/pawl" "$prefix/share/pawl/licenses"

# These change their names between distributions. libcurl, libpq and OpenSSL do not, and get security updates.
ldd "$build/bin/pawl" | awk '$1 ~ /^lib(cpp-httplib|fmt|icu|pqxx|yaml-cpp|Zy)/ { print $1, $3 }' | while read -r name file; do
  cp --dereference "$file" "$prefix/lib/pawl/$name"
  package=$(dpkg-query --search "*/$(basename "$(realpath "$file")")" 2>/dev/null | cut -d: -f1) || continue
  notice=/usr/share/doc/$package/copyright
  [[ ! -f $notice ]] || cp "$notice" "$prefix/share/pawl/licenses/$package"
done
