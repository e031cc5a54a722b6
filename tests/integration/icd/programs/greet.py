"""Prints from a kernel, between two lines of its own."""

import pyopencl as cl

(platform,) = cl.get_platforms()
queue = cl.CommandQueue(cl.Context(platform.get_devices()))
program = cl.Program(queue.context, 'kernel void greet() { printf("kernel %d\\n", 7); }').build()
print(platform.name, flush=True)
program.greet(queue, (2,), None).wait()
print("after", flush=True)
