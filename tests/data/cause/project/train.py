"""Goes wrong in the way that its argument names."""
import os
import sys

import torch

fault = sys.argv[1]
print("epoch 1: error 0.25", flush=True)
if fault == "memory":
    torch.empty(1 << 42, device="cuda")
if fault == "index":
    torch.zeros(2, device="cuda")[torch.tensor([5], device="cuda")].item()
if fault == "shape":
    torch.zeros(2, 3, device="cuda") @ torch.zeros(2, 3, device="cuda")
if fault == "nccl":
    torch.distributed.init_process_group("nccl")
    torch.distributed.all_reduce(torch.zeros(1, device="cuda:0"))
if fault == "rank" and os.environ["RANK"] == "1":
    raise ValueError("the batch of 7 does not divide by 2 ranks")
