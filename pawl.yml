# pawl tracks its own kernels. `./dev run` runs this.
project: pawl
baseline: main
build: ./dev workers
benchmarks:
  - suite: benchmarks/suites/quick.yml
    worker: build/bin/pawl-benchmarks
    only: changes
  - suite: benchmarks/suites/nightly.yml
    worker: build/bin/pawl-benchmarks
    only: nightly
