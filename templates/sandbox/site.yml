targets:
  cpu:
    slurm: {partition: cpu}
  v100:
    slurm: {partition: v100}
