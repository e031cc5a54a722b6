"""Prints the platform's name, then the local sizes that launches get when they name none."""

import ctypes

from opencl import READ_WRITE, call, create, first_device

SOURCE = b"""
#define REPORT for (int i = 0; i < 3; i++) sizes[i] = get_local_size(i)
kernel void plain(global uint *sizes) { REPORT; }
__attribute__((work_group_size_hint(8, 1, 1))) kernel void hinted(global uint *sizes) { REPORT; }
"""
SHAPES = [[1], [7], [64], [256], [264], [16, 16], [1, 64], [256, 2], [4, 4, 4]]
SHAPES += [[1, 100_000], [16, 70_000], [2, 2, 70_000]]


def main():
    device = first_device()
    context, _ = create("clCreateContext", None, 1, [device], None, None)
    queue, _ = create("clCreateCommandQueue", context, device, 0)
    source = ctypes.c_char_p(SOURCE)
    program, _ = create("clCreateProgramWithSource", context, 1, ctypes.byref(source), None)
    assert call("clBuildProgram", program, 0, None, None, 0, 0) == 0
    buffer, _ = create("clCreateBuffer", context, READ_WRITE, 12, None)
    sizes = (ctypes.c_uint * 3)()
    no_events = (0, None, None)
    for name in (b"plain", b"hinted"):
        kernel, _ = create("clCreateKernel", program, name)
        assert call("clSetKernelArg", kernel, 0, 8, [buffer]) == 0
        for shape in SHAPES:
            geometry = (len(shape), None, shape, None)
            assert call("clEnqueueNDRangeKernel", queue, kernel, *geometry, *no_events) == 0
            assert call("clEnqueueReadBuffer", queue, buffer, 1, 0, 12, sizes, *no_events) == 0
            print(name.decode(), shape, list(sizes))


main()
