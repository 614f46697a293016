"""Workers that serve the benchmarks of other harnesses, with no edit to them."""
