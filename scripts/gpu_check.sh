#!/usr/bin/env bash
# gpu_check.sh [OPTION...]: checks the CUDA worker on a GPU. It needs no root, no network and none of pawl's libraries.
# shellcheck source=scripts/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

folder=build/gpu-check python=${PAWL_TORCH_ENVIRONMENT:+$PAWL_TORCH_ENVIRONMENT/bin/}python3
options=() most_seconds=460
has_gpu || fail "there is no GPU to check, as NVIDIA's driver shows no device; give a container --gpus all"
command -v cmake >/dev/null || fail "cmake is missing; install 3.22 or later"
configure gpu-check
compile "$folder" all >&2
if "$python" -c 'import importlib.util as i; assert i.find_spec("torch")' 2>/dev/null; then
  options=(--python "$python")
fi
# A slow build shortens the check, but not to nothing.
options+=(--seconds $((SECONDS < most_seconds - 120 ? most_seconds - SECONDS : 120)))
PYTHONPATH=$PWD/sdk/python:$PWD/benchmarks/torch${PYTHONPATH:+:$PYTHONPATH} PAWL_GPU_LIBRARY=$PWD/$folder/lib/pawl/libpawl-gpu.so \
  exec "$folder/bin/pawl-gpu-check" "${options[@]}" "$@" "$folder/bin/pawl-benchmarks-cuda"
