"""Trains a small transformer with ranges, from batches that the host makes between the steps."""

import torch
from torch.cuda.nvtx import range as marked

torch.manual_seed(0)
with torch.device("cuda"):
    layer = torch.nn.TransformerEncoderLayer(512, 8, 2048, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4)
optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)


def step():
    with marked("load batch"):
        batch = torch.randn(16, 256, 512).cuda()
    with marked("forward"):
        loss = model(batch).square().mean()
    with marked("backward"):
        loss.backward()
    with marked("update"):
        optimizer.step()
        optimizer.zero_grad()
    return loss.item()


for _ in range(60):
    with marked("step"):
        step()
