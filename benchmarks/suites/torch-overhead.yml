pawl: 1
description: The eight instruction counts of a function compiled by Inductor.
# These move by up to 1% between folders; docs/kernels.md gives the rule for that.
timeout: 15m
benchmarks:
  - tags: [torch, overhead]
