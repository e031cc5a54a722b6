"""Converting Python's values by a kernel's signature. The library checks the result."""

import ctypes
from array import array as stdlib_array
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy

from . import _abi, _elements
from ._buffer import Buffer
from ._connection import Connection
from ._elements import Array, Element
from ._errors import BadArgumentError, OutOfRangeError
from ._info import Parameter
from ._library import Handle, library, unsigned
from ._upload import upload


@dataclass(frozen=True)
class Local:
    """The argument for a `local` pointer: so many bytes for each work-group."""

    nbytes: int


# NumPy's array of one of these shares its memory.
_IN_PLACE = numpy.ndarray, bytearray, memoryview, stdlib_array, ctypes.Array


def _holds_vectors(buffer: Handle) -> bool:
    return _elements.from_code(library.clcd_buffer_type(buffer)).width > 1


def _check_rows_of_three(buffer: Buffer, parameter: Parameter) -> None:
    """A kernel would take every fourth number of such rows for padding."""
    info = buffer.info
    if info.shape[-1:] == (3,) and _elements.from_name(info.type).width == 1:
        raise TypeError(
            f"the buffer has rows of 3 {info.type}, but a {parameter.type} takes the room of 4; "
            f'make it with type="{parameter.type}"'
        )


def _element_for(value: object, array: Array, parameter: Parameter, is_result: bool) -> Element:
    wanted = _elements.from_name(parameter.type)
    if array.dtype.kind == "V" or isinstance(value, bytes | bytearray):
        return _elements.from_name("byte")
    if array.dtype.kind == "c":
        return _elements.from_name("float2" if array.itemsize == 8 else "double2")
    if wanted.name == "byte":
        return _elements.from_dtype(array.dtype)
    if is_result and array.dtype.newbyteorder("=") != wanted.dtype:
        raise TypeError(
            f"the kernel may write it, so the array must be of {wanted.dtype}, not {array.dtype}"
        )
    # Only 3-vectors are stored otherwise than their scalars.
    if wanted.width == 3 and array.shape[-1:] == (3,):
        return wanted
    return _elements.from_dtype(wanted.dtype)


class Arguments:
    """The array of clcd_arg for one launch, with all that it points to."""

    def __init__(
        self,
        connection: Connection,
        kernel: str,
        parameters: Sequence[Parameter],
        values: Sequence[object],
    ) -> None:
        self.array = (_abi.Arg * len(values))()
        self.foreign: list[Buffer] = []
        self.results: dict[Buffer, Array] = {}
        self._connection = connection
        self._uploads: dict[tuple[int, Element], Buffer] = {}
        self._kept: list[object] = []
        for arg, parameter, value in zip(self.array, parameters, values, strict=True):
            try:
                self._convert(arg, parameter, value)
            except (TypeError, OverflowError, OutOfRangeError) as error:
                kind = BadArgumentError if isinstance(error, TypeError) else OutOfRangeError
                where = f"{kernel}'s parameter {parameter.name} ({parameter.type_name})"
                raise kind(f"{where}: {error.args[0]}") from None

    def release(self) -> None:
        self._kept.clear()
        self._uploads.clear()
        self.results.clear()

    def _convert(self, arg: _abi.Arg, parameter: Parameter, value: Any) -> None:
        if parameter.kind == "buffer":
            self._convert_pointer(arg, parameter, value)
        elif parameter.kind == "value":
            self._convert_value(arg, value)
        elif parameter.kind != "local":
            raise TypeError(f"this package cannot pass a parameter of kind {parameter.kind}")
        elif isinstance(value, Local):
            arg.kind, arg.size = _abi.ARG_LOCAL, unsigned(value.nbytes, "a size")
        else:
            raise TypeError(f"expected clcd.Local(nbytes), not {type(value).__name__}")

    def _convert_pointer(self, arg: _abi.Arg, parameter: Parameter, value: Any) -> None:
        arg.kind = _abi.ARG_BUFFER
        if value is None:
            return
        buffer = value if isinstance(value, Buffer) else self._upload(value, parameter)
        handle = buffer._handle_for(self._connection)
        if parameter.type.endswith("3") and not _holds_vectors(handle):
            _check_rows_of_three(buffer, parameter)
        if not buffer._renewable or buffer._renewable.connection is not self._connection:
            self.foreign.append(buffer)
        self._kept.append(handle)
        arg.pointer = handle.address

    def _upload(self, value: Any, parameter: Parameter) -> Buffer:
        array = _elements.to_array(value)
        if array.ndim == 0 and not isinstance(value, numpy.ndarray):
            raise TypeError(f"expected a buffer or an array, not {type(value).__name__}")
        is_result = parameter.writes and isinstance(value, _IN_PLACE) and array.flags.writeable
        element = _element_for(value, array, parameter, is_result)
        key = id(value), element
        if key not in self._uploads:
            converted = _elements.convert(value, element)
            self._uploads[key] = upload(self._connection, None, element, converted)
        if is_result:
            self._add_result(array, self._uploads[key])
        return self._uploads[key]

    def _add_result(self, array: Array, buffer: Buffer) -> None:
        for other in self.results:
            if other is not buffer and numpy.shares_memory(array, self.results[other]):
                raise TypeError("it overlaps another array that the kernel may write")
        self.results[buffer] = array

    def _convert_value(self, arg: _abi.Arg, value: Any) -> None:
        if isinstance(value, numpy.ndarray) and value.ndim == 0:
            value = value[()]
        if isinstance(value, complex | numpy.complexfloating):
            value = value.real, value.imag
        if isinstance(value, bytes | bytearray | numpy.void | ctypes.Structure):
            data = value.tobytes() if isinstance(value, numpy.void) else bytes(value)
            self._point(arg, _abi.ARG_BYTES, (ctypes.c_char * len(data)).from_buffer_copy(data))
        elif isinstance(value, list | tuple | range | numpy.ndarray):
            numbers = (_abi.Number * len(value))(*map(_elements.to_number, value))
            self._point(arg, _abi.ARG_NUMBERS, numbers)
        else:
            arg.kind, arg.number = _abi.ARG_NUMBER, _elements.to_number(value)

    def _point(self, arg: _abi.Arg, kind: int, items: ctypes.Array[Any]) -> None:
        self._kept.append(items)
        arg.kind, arg.pointer, arg.size = kind, ctypes.addressof(items), len(items)

    def copy_back(self) -> None:
        for buffer, target in self.results.items():
            result = buffer.read()
            if target.dtype.kind in "Vc":
                result = result.reshape(-1).view(target.dtype.newbyteorder("="))
            target[...] = result.reshape(target.shape)
