# Save on the cluster as ~/.config/slurm-ci/config.yml. For the pull, ~/.config/enroot/.credentials
# names the workflow's secret:  machine ghcr.io login ci password $REGISTRY_TOKEN
container-runtime: pyxis
targets:
  gpu: {slurm: {partition: batch}}
keep: 3d # each commit has an image of its own
