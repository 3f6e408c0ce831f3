"""A pyopencl program: 2 uploads, 25 kernels and 1 download."""

import os

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void axpy(float a, global const float* x, global float* y) {
    y[get_global_id(0)] += a * x[get_global_id(0)];
}
"""

wanted = os.environ.get("TEST_PLATFORM", "Portable")
platform = next(p for p in cl.get_platforms() if wanted in p.name)
context = cl.Context(platform.get_devices()[:1])
queue = cl.CommandQueue(context)
axpy = cl.Program(context, SOURCE).build().axpy

x = np.arange(1024, dtype=np.float32)
y = np.ones_like(x)
device_x, device_y = (cl.Buffer(context, cl.mem_flags.READ_WRITE, x.nbytes) for _ in range(2))
cl.enqueue_copy(queue, device_x, x)
cl.enqueue_copy(queue, device_y, y)
for _ in range(25):
    axpy(queue, x.shape, (64,), np.float32(2), device_x, device_y)
cl.enqueue_copy(queue, y, device_y)
assert np.array_equal(y, 1 + 50 * x)
