# Save on the cluster as ~/.config/slurm-ci/config.yml.
targets:
  gpu: {slurm: {partition: gpu, qos: ng}}
