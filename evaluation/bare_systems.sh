#!/usr/bin/env bash
# bare_systems.sh WHEEL [MIRROR]: as root, tries the wheel in a bare Debian 12 and 13 as an ordinary user, and the
# source and its unit tests on Debian 13. The systems stay in build/evaluation/systems, so a stopped run resumes.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../scripts/common.sh"

(($#)) || fail "usage: evaluation/bare_systems.sh WHEEL [MIRROR]"
wheel=$(cd "$OLDPWD" && realpath "$1")
mirror=("${@:2}")
install_missing debootstrap

# inside ROOT USER SCRIPT: the mounts last only as long as the script.
inside() {
  # shellcheck disable=SC2016
  unshare --mount sh -ec 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" su - "$1" -c "$2"' "$@"
}

# These are what the example itself needs. pawl's libraries, PostgreSQL and Valgrind are not among them.
make_system() {
  local root=$1
  [[ ! -d $root/home/user ]] || return 0
  debootstrap --variant=minbase "${root##*/}" "$root" "${mirror[@]}" >/dev/null
  cp /etc/hosts "$root/etc"
  # Proxies and certificates that this machine's apt needs.
  cp -r /etc/apt/apt.conf.d "$root/etc/apt"
  inside "$root" root 'apt-get install -y -qq --no-install-recommends cmake g++ git libbenchmark-dev make python3-venv >/dev/null'
  inside "$root" root 'useradd --create-home user'
}

copy_source() {
  mkdir -p "$1/home/user/pawl"
  git ls-files -z | xargs -0 cp --parents --update --preserve=timestamps,mode --target-directory "$1/home/user/pawl"
  cp "$wheel" "$1/home/user"
  inside "$1" root 'chown -R user /home/user'
}

for release in bookworm trixie; do
  root=$PWD/build/evaluation/systems/$release
  [[ ! -f $root/wheel-tried ]] || continue
  make_system "$root"
  copy_source "$root"
  inside "$root" user "python3 pawl/evaluation/first_verdict.py ${wheel##*/}" | tee "$root/wheel.log"
  mv "$root/wheel.log" "$root/wheel-tried"
done

copy_source "$root"
inside "$root" root "apt-get install -y -qq --no-install-recommends ${build_packages[*]} libgmock-dev libgtest-dev librapidcheck-dev >/dev/null"
inside "$root" user "cd pawl && cmake --preset test && cmake --build build --target all unit_tests -- -k 0 && ctest --test-dir build -j$jobs"
tail -qn1 build/evaluation/systems/*/wheel-tried
