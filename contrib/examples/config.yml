# A site file: save it as ~/.config/slurm-ci/config.yml. This site has typed GPUs, wants them asked
# for with --gres, and has a QOS for small jobs and one for large ones.
defaults:
  slurm: {account: ci}
  setup: source /etc/profile.d/modules.sh

targets:
  v100:
    slurm: {partition: 16V100}
    gpu-type: V100-SXM2
    gpu-option: gres
    slurm-by-gpus:
      1-4: {qos: gpu-small}
      5+: {qos: gpu-large}

limits: {nodes: 8, time: 6h, gpu-hours-per-run: 150, gpu-hours-per-day: 300}
github: {token-file: ~/.config/slurm-ci/token}
repositories:
  cp2k/dbcsr: {branches: [develop], pull-requests: true}
