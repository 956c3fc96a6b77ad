#!/bin/sh
# Slurm runs this before each task, and adds the "export" lines to the task's environment.

# Sets a variable that the job has not set itself.
default() {
    eval "[ -n \"\${$1+set}\" ]" || echo "export $1=$2"
}

# All nodes are one machine, with fewer cores than they claim.
default OMPI_MCA_pml ob1
default OMPI_MCA_btl self,tcp
default OMPI_MCA_btl_tcp_if_include lo
default OMPI_MCA_oob_tcp_if_include lo
default OMPI_MCA_mpi_yield_when_idle 1
default OMPI_MCA_hwloc_base_binding_policy none
default PRTE_MCA_hwloc_default_binding_policy none
default OMPI_ALLOW_RUN_AS_ROOT 1
default OMPI_ALLOW_RUN_AS_ROOT_CONFIRM 1

# Otherwise the job would take this machine's own GPUs for those that it was granted.
gpus=@GPUS@
if [ "$gpus" = stand-in ] && [ -e /dev/nvidiactl ]; then
    default SLURM_CI_STAND_IN_GPUS 1
fi
