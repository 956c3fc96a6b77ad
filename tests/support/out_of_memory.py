#!/usr/bin/env python3
"""Ends a job as slurmd does after an out-of-memory kill, which needs cgroups to happen for real."""
import ctypes
import ctypes.util
import sys

slurm = ctypes.CDLL(ctypes.util.find_library("slurm"), ctypes.RTLD_GLOBAL)
slurm.slurm_init(None)
sys.exit(slurm.slurm_complete_job(int(sys.argv[1]), 253))
