# The same kind of nodes with AMD's compiler, which has no OpenACC.
name: frontier-amd
targets:
  gpu: {slurm: {partition: batch}, gpu-option: none, node-gpus: 8, modules: [amd, rocm]}
