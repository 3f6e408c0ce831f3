"""Runs 100 kernels under torch.profiler, and 100 after it."""

import torch

values = torch.zeros(64, device="cuda")
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
    for _ in range(100):
        values += 1
    torch.cuda.synchronize()
for _ in range(100):
    values += 1
assert values[0].item() == 200
on_device = torch.autograd.DeviceType.CUDA
print("own_kernels", sum(event.device_type == on_device for event in profiler.events()))
