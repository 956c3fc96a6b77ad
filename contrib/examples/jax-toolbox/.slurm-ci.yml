# In the shape of JAX-Toolbox: tests on several nodes, in the image that --container names.
fail-fast: true
defaults:
  target: gpu
  mounts: ['$SCRATCH/datasets:/datasets:ro']
  export: {PYTHONPATH: '$SLURM_SUBMIT_DIR/tests:$PYTHONPATH'}
  steps:
    - launch: srun
      run: train --data /datasets --steps 100 --output "$SLURM_CI_OUT"
      expect:
        values: {match: 'final loss ([0-9.]+)', max: 2.5}
jobs:
  one-node:
    slurm: {nodes: 1, ntasks-per-node: 4, gpus-per-node: 4, time: 30m}
  two-nodes:
    slurm: {nodes: 2, ntasks-per-node: 4, gpus-per-node: 4, time: 30m}
