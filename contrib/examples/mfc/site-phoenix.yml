# Each site's file is that runner's ~/.config/slurm-ci/config.yml. This one has NVIDIA's GPUs, and a
# free queue in which jobs are preempted.
name: phoenix
targets:
  gpu:
    slurm: {partition: gpu-v100, qos: embers}
    modules: nvhpc
limits: {prepares: 2}
