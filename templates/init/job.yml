# What slurm-ci runs. `slurm-ci check` validates this file, and `slurm-ci submit` runs it.
jobs:
  test:
@RESOURCES@    # modules: [gcc, cuda]
@STEPS@
