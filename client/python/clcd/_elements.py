"""Between OpenCL's element types and NumPy's dtypes.

To NumPy, a vector's components are one more axis. On the device a 3-vector has a fourth, unused.
"""

import ctypes
import functools
import numbers
import sys
from dataclasses import dataclass
from typing import Any

import numpy
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _abi
from ._errors import OutOfRangeError
from ._library import call, decode, encode, library

Array = NDArray[Any]
Shape = tuple[int, ...]

# Where two types have one dtype, the first is chosen for an array.
_DTYPES = {
    "bool": "bool",
    "char": "int8",
    "uchar": "uint8",
    "byte": "uint8",
    "short": "int16",
    "ushort": "uint16",
    "int": "int32",
    "uint": "uint32",
    "long": "int64",
    "ulong": "uint64",
    "size_t": "uint64",
    "half": "float16",
    "float": "float32",
    "double": "float64",
}


@dataclass(frozen=True)
class Element:
    code: int
    name: str
    dtype: numpy.dtype[Any]
    width: int

    def array_shape(self, shape: Shape) -> Shape:
        return shape if self.width == 1 else (*shape, self.width)

    def stored_shape(self, shape: Shape) -> Shape:
        return (*shape, 4) if self.width == 3 else self.array_shape(shape)

    def buffer_shape(self, shape: Shape) -> Shape:
        """The reverse of array_shape."""
        if self.width > 1 and shape[-1:] != (self.width,):
            raise ValueError(f"{self.name} needs a last axis of {self.width}, not shape {shape}")
        return shape if self.width == 1 else shape[:-1]

    def pad(self, array: Array) -> Array:
        if self.width != 3:
            return array
        padded = numpy.zeros((*array.shape[:-1], 4), array.dtype)
        padded[..., :3] = array
        return padded


@functools.cache
def from_code(code: int) -> Element:
    name = decode(library.clcd_type_name(code))
    scalar = name.rstrip("0123456789")
    return Element(code, name, numpy.dtype(_DTYPES[scalar]), int(name[len(scalar) :] or 1))


@functools.cache
def from_name(name: str) -> Element:
    code = ctypes.c_uint32()
    call("type_parse", encode(name), ctypes.byref(code))
    return from_code(code.value)


def from_dtype(dtype: DTypeLike) -> Element:
    wanted = numpy.dtype(dtype)
    for name, known in _DTYPES.items():
        if wanted.newbyteorder("=") == known:
            return from_name(name)
    advice = {
        "c": f'; give type="{"float" if wanted.itemsize == 8 else "double"}2" to store pairs',
        "V": '; give type="byte" to store its bytes',
    }
    raise TypeError(f"OpenCL has no type for dtype {wanted}{advice.get(wanted.kind, '')}")


def _plain_array(data: ArrayLike) -> Array:
    if isinstance(data, bytes | bytearray):
        return numpy.frombuffer(data, "uint8")
    if getattr(data, "mask", None) is not None and numpy.ma.is_masked(data):  # type: ignore[no-untyped-call]
        raise TypeError("a buffer cannot keep a mask; use the array's filled()")
    return numpy.asarray(data)


def to_array(data: ArrayLike) -> Array:
    """In a dtype of NumPy's choice."""
    array = _plain_array(data)
    # NumPy makes floats of integers that share no dtype, such as 1 and 2**63.
    exact = _exact_numbers(data, array)
    if exact is not None and array.dtype == "float64" and all(map(_is_integer, exact.flat)):
        if exact.min() < 0:
            raise OutOfRangeError(f"no integer type holds both {exact.min()} and {exact.max()}")
        return exact.astype("uint64")
    return array


def _is_integer(item: object) -> bool:
    return isinstance(item, numbers.Integral)


def _exact_numbers(data: ArrayLike, array: Array) -> Array | None:
    """Python's own numbers, where NumPy's array of them may have lost digits or has no dtype."""
    if not isinstance(data, list | tuple | int):
        return None
    if array.dtype != object and not (array.dtype == "float64" and (abs(array) >= 2**53).any()):
        return None
    exact = numpy.array(data, object)
    return exact if all(isinstance(item, numbers.Real) for item in exact.flat) else None


def _convert_exactly(exact: Array, element: Element) -> Array:
    if element.dtype.kind == "f":
        lowest, highest = -sys.float_info.max, sys.float_info.max
        misfits = (x for x in exact.flat if _is_integer(x) and not lowest <= x <= highest)
    else:
        lowest, highest = _integer_range(element.dtype)
        misfits = (x for x in exact.flat if not (lowest <= x <= highest and x == int(x)))
    if (misfit := next(misfits, None)) is not None:
        raise OutOfRangeError(f"{misfit} does not fit {element.name}")
    return exact.astype("float64" if element.dtype.kind == "f" else element.dtype)


def _integer_range(dtype: numpy.dtype[Any]) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (numpy.iinfo(dtype).min, numpy.iinfo(dtype).max)


def _first_misfit(array: Array, converted: Array) -> Any:
    if converted.dtype.kind == "f":
        return next(iter(array[numpy.isinf(converted) & numpy.isfinite(array)]), None)
    if array.dtype.kind == "f" and (broken := array[numpy.trunc(array) != array]).size:
        return broken[0]
    lowest, highest = _integer_range(converted.dtype)
    # Python compares integers with floats exactly, and NumPy does not.
    return next((x for x in (array.min(), array.max()) if not lowest <= x.item() <= highest), None)


def convert(data: ArrayLike, element: Element) -> Array:
    """A C-contiguous array of the element's dtype. Floats round; what does not fit is refused."""
    array = _plain_array(data)
    if (exact := _exact_numbers(data, array)) is not None:
        array = _convert_exactly(exact, element)
    if array.dtype.kind == "V" and element.name == "byte" and not array.dtype.hasobject:
        array = array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
        return array.reshape(-1).view("uint8")
    if array.dtype.kind == "c" and element.width == 2:
        array = numpy.stack((array.real, array.imag), axis=-1)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"cannot store values of dtype {array.dtype} as {element.name}")
    with numpy.errstate(all="ignore"):
        converted = array.astype(element.dtype, order="C", copy=False)
        if array.size and not numpy.can_cast(array.dtype, element.dtype):
            misfit = _first_misfit(array, converted)
            if misfit is not None:
                raise OutOfRangeError(f"{misfit} does not fit {element.name}")
    return converted


def to_number(value: object) -> _abi.Number:
    if isinstance(value, numbers.Integral | numpy.bool_) and -(2**63) <= int(value) < 2**64:
        kind = _abi.NUMBER_INT if int(value) < 0 else _abi.NUMBER_UINT
        return _abi.Number(kind, _abi.NumberValue(u=int(value)))
    if not isinstance(value, numbers.Real):
        raise TypeError(f"expected a number, not {type(value).__name__}")
    real = float(value)
    # Rounding must not bring an integer back into long's range.
    if isinstance(value, int) and real == -(2**63):
        raise OutOfRangeError(f"{value} does not fit 64 bits")
    return _abi.Number(_abi.NUMBER_FLOAT, _abi.NumberValue(f=real))


def from_number(number: _abi.Number) -> int | float:
    value = getattr(number, "as")
    result: int | float = (value.i, value.u, value.f)[number.kind]
    return result
