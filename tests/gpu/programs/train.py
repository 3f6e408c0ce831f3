"""Trains a small transformer, eagerly and then from a CUDA graph, and lists the CUPTIs loaded."""

from pathlib import Path

import torch

torch.manual_seed(0)
with torch.device("cuda"):
    layer = torch.nn.TransformerEncoderLayer(128, 2, 512, dropout=0.0, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 4)
    batch = torch.randn(4, 64, 128)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)


def step():
    optimizer.zero_grad()
    model(batch).square().mean().backward()
    optimizer.step()


with torch.cuda.stream(torch.cuda.Stream()):
    for _ in range(50):
        step()
torch.cuda.synchronize()

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    step()
for _ in range(50):
    graph.replay()
torch.cuda.synchronize()

maps = Path("/proc/self/maps").read_text().split()
print("cupti_copies", len({word for word in maps if Path(word).name.startswith("libcupti")}))
