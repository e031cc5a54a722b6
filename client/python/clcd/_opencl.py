"""A named buffer as a PyOpenCL array, through the extension cl_clcd_named_buffers."""

import ctypes
from typing import Any

from . import _elements, _errors
from ._connection import Connection, Place, options
from ._info import BufferInfo
from ._library import decode, encode_name

_OpenNamedBuffer = ctypes.CFUNCTYPE(
    ctypes.c_void_p, ctypes.c_void_p, ctypes.c_uint64, ctypes.c_char_p, ctypes.c_void_p
)
_GetErrorMessage = ctypes.CFUNCTYPE(ctypes.c_char_p)
_ERRORS = {-7701: _errors.NotFoundError, -7703: _errors.RolledBackError}


def _extension_function(platform: Any, name: bytes) -> int:
    import pyopencl

    # Looked up through PyOpenCL's own module, since its wheels bring their own ICD loader.
    look_up = ctypes.CDLL(pyopencl._cl.__file__).clGetExtensionFunctionAddressForPlatform
    look_up.restype, look_up.argtypes = ctypes.c_void_p, (ctypes.c_void_p, ctypes.c_char_p)
    address: int | None = look_up(platform.int_ptr, name)
    if not address:
        raise _errors.UnsupportedError(
            f"the queue is on the platform {platform.name!r}, not on clcd; "
            "start Python with `clcdctl exec -- python3 ...`"
        )
    return address


def _check_place(queue: Any, place: Place) -> None:
    """The driver's pool comes from the environment, and there the name may be another buffer's."""
    driver = Connection(options(None)).place
    if (driver.socket, driver.pool, queue.device.name.strip()) != (
        place.socket,
        place.pool,
        place.device_name.strip(),
    ):
        raise _errors.BadArgumentError(
            f"the buffer is in pool {place.pool} on {place.device_name} at {place.socket}, but the "
            f"queue is in pool {driver.pool} on {queue.device.name} at {driver.socket}"
        )


def wrap(queue: Any, place: Place, name: str, info: BufferInfo, readonly: bool) -> Any:
    import pyopencl
    import pyopencl.array

    platform = queue.device.platform
    open_named = _OpenNamedBuffer(_extension_function(platform, b"clOpenNamedBufferCLCD"))
    _check_place(queue, place)
    element = _elements.from_name(info.type)
    shape = element.stored_shape(element.buffer_shape(info.shape))
    if info.nbytes == 0:
        return pyopencl.array.Array(queue, shape, info.dtype)

    flags = pyopencl.mem_flags.READ_ONLY if readonly else pyopencl.mem_flags.READ_WRITE
    code = ctypes.c_int32()
    memory = open_named(queue.context.int_ptr, flags, encode_name(name), ctypes.byref(code))
    if not memory:
        message = _GetErrorMessage(_extension_function(platform, b"clGetErrorMessageCLCD"))()
        raise _ERRORS.get(code.value, _errors.DriverError)(decode(message), code.value)
    data = pyopencl.Buffer.from_int_ptr(memory, retain=False)
    if data.size != info.nbytes:
        raise _errors.WrongStateError(f"{name!r} was replaced while it was being opened")
    return pyopencl.array.Array(queue, shape, info.dtype, data=data)
