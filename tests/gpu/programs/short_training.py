"""Trains a small network or a transformer for two steps, and prints a digest of its weights."""

import hashlib
import sys

import torch

torch.manual_seed(0)
with torch.device("cuda"):
    layers = torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 8)
    model = torch.nn.Sequential(*layers)
    if "transformer" in sys.argv:
        model = torch.nn.TransformerEncoder(torch.nn.TransformerEncoderLayer(256, 4, 512), 2)
    batch = torch.randn(64, 256)
for _ in range(2):
    gradients = torch.autograd.grad(model(batch).square().mean(), list(model.parameters()))
    for parameter, gradient in zip(model.parameters(), gradients, strict=True):
        parameter.data.sub_(gradient, alpha=0.1)
weights = b"".join(each.detach().cpu().numpy().tobytes() for each in model.parameters())
print("weights", hashlib.sha256(weights).hexdigest())
