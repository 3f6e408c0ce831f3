"""One PyTorch kernel in each of two nested NVTX ranges, and others before and after."""

import torch

values = torch.ones(1024, device="cuda")
torch.cuda.nvtx.range_push("outer")
values.add_(1)
torch.cuda.nvtx.range_push("inner")
values.mul_(2)
torch.cuda.nvtx.range_pop()
torch.cuda.nvtx.mark("mark")
torch.cuda.nvtx.range_pop()
values.neg_()
torch.cuda.synchronize()
