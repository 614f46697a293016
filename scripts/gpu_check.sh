#!/usr/bin/env bash
# gpu_check.sh [ARGUMENT...]: checks pawl on a GPU. In a pack of gpu_pack.sh, it needs no root and no network.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

prefix=$PWD/build
[[ ! -d packed ]] || prefix=$PWD/packed
if [[ ! " $* " =~ \ (--worker|--help|-h)[\ =] ]]; then
  has_gpu || fail "there is no GPU to check, as NVIDIA's driver shows no device; give a container --gpus all"
  command -v cmake >/dev/null || fail "cmake is missing; install 3.22 or later"
  CMAKE_INCLUDE_PATH=$prefix/headers${CMAKE_INCLUDE_PATH:+:$CMAKE_INCLUDE_PATH} configure gpu-check
  compile build/gpu-check all >&2
fi
export PATH=${PAWL_TORCH_ENVIRONMENT:+$PAWL_TORCH_ENVIRONMENT/bin:}$PATH
PYTHONPATH=$PWD/evaluation:$PWD/sdk/python:$PWD/benchmarks/torch${PYTHONPATH:+:$PYTHONPATH} \
  exec python3 -m gpu_check --pawl "$prefix/bin/pawl" "$@"
