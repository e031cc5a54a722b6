"""OpenCL's C interface as it is, so that calls can be wrong."""

import ctypes

OPENCL = ctypes.CDLL("libOpenCL.so.1")

READ_WRITE, WRITE_ONLY, READ_ONLY, USE_HOST, ALLOC_HOST, COPY_HOST = (1 << bit for bit in range(6))
HOST_WRITE_ONLY, HOST_READ_ONLY, HOST_NO_ACCESS = (1 << bit for bit in range(7, 10))
MAP_READ, MAP_WRITE, MAP_INVALIDATE = 1, 2, 4
IMAGE_2D, IMAGE_3D, IMAGE_2D_ARRAY, IMAGE_1D = range(0x10F1, 0x10F5)
RGBA, UNORM_8, UINT_8, UINT_16 = 0x10B5, 0x10D2, 0x10DA, 0x10DB


def word(value):
    """Every argument of OpenCL's calls is an integer or a pointer."""
    if isinstance(value, (list, tuple)):
        return (ctypes.c_size_t * len(value))(*value)
    return ctypes.c_size_t(value) if isinstance(value, int) else value


def call(name, *arguments, result=ctypes.c_int):
    function = getattr(OPENCL, name)
    function.restype = result
    return function(*map(word, arguments))


def create(name, *arguments):
    error = ctypes.c_int(1)
    made = call(name, *arguments, ctypes.byref(error), result=ctypes.c_size_t)
    return made, error.value


def query(name, *arguments, capacity=256):
    value, size = ctypes.create_string_buffer(256), ctypes.c_size_t()
    error = call(name, *arguments, capacity, value, ctypes.byref(size))
    return error or value.raw[: size.value]


def first_device():
    """Also prints its platform's name."""
    platform, device = ctypes.c_size_t(), ctypes.c_size_t()
    assert call("clGetPlatformIDs", 1, ctypes.byref(platform), None) == 0
    assert call("clGetDeviceIDs", platform, 1, 1, ctypes.byref(device), None) == 0
    print(query("clGetPlatformInfo", platform, 0x0902)[:-1].decode())
    return device.value
