# Whole nodes with 8 of AMD's GPUs each, and Cray's compiler.
name: frontier
targets:
  gpu: {slurm: {partition: batch}, gpu-option: none, node-gpus: 8, modules: [cce, rocm]}
