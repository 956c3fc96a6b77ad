# In the shape of ClimaAtmos.jl: 104 simulations, then a table of them all, however they ended.
defaults:
  modules: julia
  slurm: {mem: 8G, time: 1h}
  needs: init
  export:
    JULIA_DEPOT_PATH: $SLURM_CI_CACHE/depot
    JULIA_LOAD_PATH: $JULIA_LOAD_PATH:$SLURM_SUBMIT_DIR/ci
    OUTPUT: output/$SLURM_CI_JOB
  steps: julia --project ci/simulate.jl "config/$SLURM_CI_JOB.yml" "$OUTPUT"
  artifacts: $OUTPUT/output_active/* # a link to the latest numbered folder
jobs:
  init:
    slurm: {cpus-per-task: 8}
    steps: julia --project ci/instantiate.jl
    artifacts: null
  run-column: {shards: 40}
  run-sphere: {shards: 48, slurm: {mem: 20G}}
  run-gpu: {shards: 15, target: gpu, slurm: {gpus: 1}}
  run-sphere-aquaplanet-moist-all-sky-radiation-gravity-waves-high-top: {retries: 1}
  tables:
    needs: "run-*"
    always: true
    steps: julia --project ci/tables.jl output
    artifacts: output/tables.txt
