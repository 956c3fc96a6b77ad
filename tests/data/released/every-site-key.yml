# Every key of the release's site file but token-file, which its example has.
defaults:
  target: v100
  slurm: {account: ci}
  modules: [base]
  env: {SITE: here}
  setup: source /etc/profile.d/modules.sh
  infra-retries: 2
targets:
  cpu:
    slurm: {partition: cpu}
    container: docker://example.org/image:1
  v100:
    slurm: {partition: gpu}
    gpu-type: V100
    gpu-option: gpus-per-node
    slurm-by-gpus: {0: {qos: none}, 1-4: {qos: small}, 5+: {qos: large}}
limits: {nodes: 8, gpus: 32, time: 6h, gpu-hours-per-run: 150, gpu-hours-per-day: 300}
container-runtime: pyxis
keep: 7d
min-query-interval: 500ms
poll-interval: 1s
file-delay: 2m
controller-timeout: 10m
avoid-failed-nodes: 2h
github:
  app-id: 123456
  key-file: ~/app.pem
  api-url: https://github.example.org/api/v3
  server-url: https://github.example.org
  ca-file: ca.pem
repositories:
  owner/repo: {branches: [main], pull-requests: true, tracking-issue: true, url: /srv/repo.git}
