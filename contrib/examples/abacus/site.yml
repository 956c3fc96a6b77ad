# Save on the cluster as ~/.config/slurm-ci/config.yml.
targets:
  v100: {slurm: {partition: 16V100}, gpu-option: gres}
limits: {time: 2h, gpu-hours-per-day: 200}
publish:
  run: mkdir -p ~/public_html/ci && cp -rT "$SLURM_CI_FILES" ~/public_html/ci/$SLURM_CI_RUN
  url: https://hpc.example.org/~ci/ci/$SLURM_CI_RUN/
repositories:
  deepmodeling/abacus-develop: {comment: on-failure}
