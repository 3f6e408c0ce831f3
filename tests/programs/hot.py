"""A pyopencl program whose kernel spends its time on line 4."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void settle(global float* values) {
    float x = values[0];
    for (int step = 0; step < 5000000; ++step) x = 3.0f / (x + 1.0f);
    values[0] = x;
}
"""

platform = next(p for p in cl.get_platforms() if "Portable" in p.name)
context = cl.Context(platform.get_devices()[:1])
queue = cl.CommandQueue(context)
values = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.ones(1, np.float32))
cl.Program(context, SOURCE).build().settle(queue, (1,), (1,), values).wait()
