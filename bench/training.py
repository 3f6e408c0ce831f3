"""The PyTorch workloads of run.py: training.py [torch|proton] names a profiler to start inside."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import nn

Step = Callable[[], None]


def training_step(width: int, layers: int, batch: int, length: int, dtype: torch.dtype) -> Step:
    """Of a transformer's encoder, on made-up data."""
    with torch.device("cuda"):
        shape = {"d_model": width, "nhead": width // 64, "dim_feedforward": 4 * width}
        model = nn.Sequential()
        for _ in range(layers):
            model.append(nn.TransformerEncoderLayer(**shape, dropout=0.0, batch_first=True))
        model.to(dtype)
        tokens = torch.randn(batch, length, width, dtype=dtype)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-4, momentum=0.9)

    def step() -> None:
        optimizer.zero_grad()
        model(tokens).square().mean().backward()
        optimizer.step()

    return step


def small_step() -> Step:
    return training_step(width=128, layers=6, batch=4, length=64, dtype=torch.float32)


def as_graph(step: Step) -> Step:
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()

    def replay(_whose_tensors_it_uses: Step = step) -> None:
        graph.replay()

    return replay


def pin_launching_threads(processor: int) -> None:
    """They never work at the same time."""
    for thread in Path("/proc/self/task").iterdir():
        if int(thread.name) == os.getpid() or "autograd" in (thread / "comm").read_text():
            os.sched_setaffinity(int(thread.name), {processor})


def take_turns(steps: dict[str, Step]) -> None:
    with Path("orders").open() as orders, Path("answers").open("w", buffering=1) as answers:
        for name, count in map(str.split, orders):
            if name == "finish":
                return
            start_ns = time.perf_counter_ns()
            if name == "pin":
                pin_launching_threads(int(count))
            else:
                for _ in range(int(count)):
                    steps[name]()
            torch.cuda.synchronize()
            print(time.perf_counter_ns() - start_ns, file=answers)


def main() -> None:
    profiler = sys.argv[1] if len(sys.argv) > 1 else None
    torch.manual_seed(0)
    if profiler == "proton":
        import triton.profiler as proton

        torch.zeros(1, device="cuda")
        proton.start("proton", backend="cupti")  # before the capture, or it misses the graph
    steps = {
        "eager": small_step(),
        "large": training_step(width=2048, layers=4, batch=16, length=1024, dtype=torch.bfloat16),
        "graph": as_graph(small_step()),
    }
    if profiler == "torch":
        with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
            take_turns(steps)
        profile.export_chrome_trace("torch.json")
    else:
        take_turns(steps)
    if profiler == "proton":
        proton.finalize()
    status = Path("/proc/self/status").read_text()
    print("peak_kib", status.split("VmHWM:")[1].split()[0])


if __name__ == "__main__":
    main()
