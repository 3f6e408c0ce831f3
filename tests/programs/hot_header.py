"""Spends its time in work.h of the current folder. With "die", it is killed after that."""

import os
import signal
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

SOURCE = """#include "work.h"
kernel void spin(global float* values, int rounds) {
    float x = values[0];
    for (int round = 0; round < rounds; ++round) x = work(x);
    values[0] = x;
}
"""

platform = next(p for p in cl.get_platforms() if "Portable" in p.name)
context = cl.Context(platform.get_devices()[:1])
queue = cl.CommandQueue(context)
spin = cl.Program(context, SOURCE).build(["-I", str(Path.cwd())]).spin
values = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(1, np.float32))
spin(queue, (1,), (1,), values, np.int32(5_000_000))
queue.finish()
if "die" in sys.argv:
    os.kill(os.getpid(), signal.SIGKILL)
