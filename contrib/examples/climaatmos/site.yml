# Save as ~/.config/slurm-ci/config.yml. There is no workflow; this line of crontab does all:
#   */2 * * * *  slurm-ci poll --for 110s
targets:
  gpu: {slurm: {partition: gpu}}
limits: {jobs: 200, cache: 100G}
github: {token-file: ~/.config/slurm-ci/token}
publish:
  run: mkdir -p ~/public_html/ci && cp -rT "$SLURM_CI_FILES" ~/public_html/ci/$SLURM_CI_RUN
  url: https://hpc.example.org/~ci/ci/$SLURM_CI_RUN/
repositories:
  CliMA/ClimaAtmos.jl: {branches: [main], pull-requests: true}
