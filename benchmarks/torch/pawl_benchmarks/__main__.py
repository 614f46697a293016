"""The worker that pawl starts for the tag `torch`."""

import pawl.cuda  # Lists the GPUs.
from pawl_benchmarks import catalog

catalog.declare_all()
pawl.main()
