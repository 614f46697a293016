"""The stages of `./dev gpu-check`, which docs/kernels.md describes."""
