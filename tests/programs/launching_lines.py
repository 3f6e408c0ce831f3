"""Launches kernels from known lines, with ctypes alone, so that any CPython can run it.

ctypes releases the interpreter's lock around each call, as extensions do.
"""

import ctypes
import os
import sys
import threading
from ctypes import byref, c_char_p, c_size_t, c_void_p

cl = ctypes.CDLL("libOpenCL.so.1")


def make(function, *arguments):
    function.restype = c_void_p
    return c_void_p(function(*arguments, None))


platforms, device = (c_void_p * 16)(), c_void_p()
cl.clGetPlatformIDs(16, platforms, None)
assert any(cl.clGetDeviceIDs(c_void_p(each), 2, 1, byref(device), None) == 0 for each in platforms)
context = make(cl.clCreateContext, None, 1, byref(device), None, None)
queue = make(cl.clCreateCommandQueue, context, device, c_size_t(0))
program = make(
    cl.clCreateProgramWithSource, context, 1, byref(c_char_p(b"kernel void k() {}")), None
)
assert cl.clBuildProgram(program, 0, None, None, None, None) == 0
task = (queue, make(cl.clCreateKernel, program, b"k"), 0, None, None)


def größe():
    cl.clEnqueueTask(*task)  # 5 launches


def generate():
    yield cl.clEnqueueTask(*task)  # 3 launches


for _ in range(7):
    cl.clEnqueueTask(*task)  # 7 launches
for _ in range(4):
    größe()
for _ in range(3):
    list(generate())
thread = threading.Thread(target=größe)
thread.start()
thread.join()
# Code that is freed leaves its address to the next.
for name in ("first", "second"):
    exec(compile("cl.clEnqueueTask(*task)", name, "exec"))
cl.clFinish(queue)
if sys.argv[1:] == ["die"]:
    os.kill(os.getpid(), 9)
