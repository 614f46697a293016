#!/usr/bin/env bash
# install-release.sh PREFIX: unpacks the pinned release there, if its checksum is one of those given.
# shellcheck source=action/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

prefix=$1
version=${INPUT_VERSION#v}
[[ $version =~ ^[0-9][0-9A-Za-z.+-]*$ ]] ||
  fail 2 "the input 'version' is '$INPUT_VERSION'; write a release's version such as $(source_version), or leave out 'sha256' and 'tarball' to build from source"
# A whole .sha256 file may be pasted in, with its file names.
pinned=$(grep -Eow '[0-9a-f]{64}' <<<"${INPUT_SHA256,,}") ||
  fail 2 "the input 'sha256' holds no checksum; copy it from the release's $(tarball_name "$version").sha256"

address=$INPUT_TARBALL
if [[ -z $address ]]; then
  [[ -n $ACTION_REPOSITORY ]] || fail 2 "a local action has no releases; give the input 'tarball' a URL or a path"
  address=$(release_address "$version")
fi

scratch=$(mktemp -d "$prefix.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
tarball=$scratch/pawl.tar.gz
if [[ $address == http://* || $address == https://* ]]; then
  command -v curl >/dev/null || install_packages curl ca-certificates || fail 3 "curl is missing; install it"
  # The message leaves the URL out, as it may hold a credential.
  curl --fail --silent --show-error --location --retry 4 --connect-timeout 30 --max-time 600 \
    --output "$tarball" "$address" ||
    fail 3 "cannot download $(tarball_name "$version"); check that release v$version has it, or give the input 'tarball'"
else
  cp -- "$address" "$tarball" || fail 2 "the input 'tarball' is '$address', which cannot be read; check the path"
fi

actual=$(sha256sum <"$tarball" | cut -d' ' -f1)
grep -Fxq "$actual" <<<"$pinned" ||
  fail 3 "the checksum of $(tarball_name "$version") is $actual, which the input 'sha256' does not hold, so nothing was installed; compare it with the release's .sha256 file"

mkdir "$scratch/pawl"
tar --extract --gzip --file "$tarball" --directory "$scratch/pawl" --strip-components 1 --no-same-owner
packed=$(cat "$scratch/pawl/share/pawl/version")
[[ $packed == "$version" ]] || fail 2 "the tarball holds pawl $packed, and the input 'version' is $version; make them agree"
mv --no-target-directory "$scratch/pawl" "$prefix"
