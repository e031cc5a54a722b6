"""An array in device memory."""

import ctypes
import functools
import math
import operator
import warnings
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy
from numpy.typing import ArrayLike, DTypeLike

from . import _abi, _elements, _info, _opencl
from ._connection import Connection, Place, Renewable, shared_connection
from ._elements import Array, Shape
from ._errors import BadArgumentError, Error, WrongStateError
from ._event import Event
from ._library import Handle, call, create, encode_name, library, unsigned
from ._lock import Lock
from ._queue import Queue, enqueue, finish
from ._selection import select

if TYPE_CHECKING:
    import pyopencl
    import pyopencl.array


def open_handle(connection: Connection, name: str, readonly: bool) -> Handle:
    access = _abi.ACCESS_READ if readonly else _abi.ACCESS_READ_WRITE
    release = library.clcd_buffer_release
    return create("buffer_open", release, connection.handle, encode_name(name), access, 0)


def to_shape(shape: int | Iterable[int]) -> Shape:
    lengths = shape if isinstance(shape, Iterable) else [shape]
    return tuple(unsigned(length, "a length") for length in lengths)


def to_lengths(shape: Shape) -> ctypes.Array[ctypes.c_uint64]:
    return (ctypes.c_uint64 * len(shape))(*shape)


class Buffer:
    """An array on the device. Indexing it, or numpy.asarray(), copies to the host.

    Other processes can replace or resize a named buffer, so `shape` and the like ask the daemon.
    """

    def __init__(
        self,
        home: Connection | Place,
        name: str | None,
        handle: Handle | None = None,
        readonly: bool = False,
    ) -> None:
        """Use Device.put(), Device.zeros() or device[name]."""
        self._place = home if isinstance(home, Place) else home.place
        self._name = name
        self._readonly = readonly
        # A launch through another connection, which this one's queue knows nothing of.
        self._foreign_launch: Event | None = None
        # Unpickling must not fail, or multiprocessing hangs; so it connects at the first use.
        self._renewable = None if isinstance(home, Place) else self._attach(home, handle)

    def _attach(self, connection: Connection, handle: Handle | None = None) -> Renewable:
        renew = None
        if self._name is not None:
            renew = functools.partial(open_handle, connection, self._name, self._readonly)
        return Renewable(connection, "buffer", renew, handle)

    @property
    def _link(self) -> Renewable:
        self._renewable = self._renewable or self._attach(shared_connection(self._place))
        return self._renewable

    @property
    def _handle(self) -> Handle:
        """The handle for this buffer's own commands."""
        launch, self._foreign_launch = self._foreign_launch, None
        if launch and not launch.done:
            launch.wait()
        return self._link.get()

    def _handle_for(self, connection: Connection) -> Handle:
        if self._renewable and self._renewable.connection is connection:
            return self._handle
        name = self._name_to_share() if self._place == connection.place else None
        if name is None:
            raise BadArgumentError(
                "the buffer belongs to another pool or device, or is another Device's and unnamed"
            )
        return open_handle(connection, name, self._readonly)

    def _name_to_share(self) -> str | None:
        """Waits for the default queue first, so that the receiver sees its results."""
        if not self._renewable:
            return self._name
        if None in self._renewable.connection.unawaited:
            finish(self._renewable.connection)
        return self.name

    def _present_name(self) -> str:
        name = self.name
        if name is None:
            raise WrongStateError("only a named buffer can be shared; see Buffer.publish()")
        return name

    def __reduce__(self) -> tuple[Any, ...]:
        name = self._name_to_share()
        if name is None:
            raise TypeError("an unnamed buffer cannot be pickled; name it with publish()")
        return Buffer, (self._place, name, None, self._readonly)

    def __repr__(self) -> str:
        try:
            info = self.info
        except Error as error:
            return f"<clcd.Buffer {self._name!r}: {error.code}>"
        return f"<clcd.Buffer {info.name or 'unnamed'!r} {info.type} {info.shape}>"

    def close(self) -> None:
        """Gives up the handle. An unnamed buffer ends; a named one stays in the pool."""
        self._link.close()

    def __enter__(self) -> "Buffer":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def info(self) -> _info.BufferInfo:
        """The whole description, in one round trip."""
        struct = _abi.BufferInfo()
        call("buffer_stat", self._link.get(), ctypes.byref(struct))
        return _info.buffer_info(struct)

    @property
    def name(self) -> str | None:
        return self.info.name

    @property
    def dtype(self) -> numpy.dtype[Any]:
        return self.info.dtype

    @property
    def shape(self) -> Shape:
        return self.info.shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.info.nbytes

    @property
    def generation(self) -> int:
        """Grows with each completed change. See Device.wait()."""
        return self.info.generation

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        if not (shape := self.shape):
            raise TypeError("a buffer without dimensions has no len()")
        return shape[0]

    def __iter__(self) -> Iterator[Any]:
        return iter(self.read())

    def __array__(self, dtype: DTypeLike = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("a buffer is in device memory, so reading it is a copy")
        return numpy.asarray(self.read(), dtype)

    def _read_once(self, index: object, info: _info.BufferInfo) -> Any:
        element = _elements.from_name(info.type)
        selection = select(index, element, info.shape)
        if not selection:
            return self._read_once(..., info)[index]
        result = selection.read(self._handle)
        items = index if isinstance(index, tuple) else (index,)
        return result if any(item is ... for item in items) else result[()]

    def __getitem__(self, index: object) -> Any:
        """Reads what NumPy's rules select. A list or a mask as the index reads the whole buffer."""
        while True:
            before = self.info
            try:
                result = self._read_once(index, before)
            except (ValueError, WrongStateError):
                if not self._was_reshaped(before):
                    raise
                continue
            finally:
                self._link.connection.show_output()
            if not self._was_reshaped(before):
                return result

    def _was_reshaped(self, before: _info.BufferInfo) -> bool:
        if before.name is None:
            return False
        now = self.info
        if now.incomplete:
            warnings.warn(f"a write to {now.name!r} was broken off", RuntimeWarning, stacklevel=3)
        return (now.type, now.shape) != (before.type, before.shape)

    def __setitem__(self, index: object, values: ArrayLike) -> None:
        """Writes in place, with broadcasting. A value that does not fit the type is refused."""
        info = self.info
        element = _elements.from_name(info.type)
        selection = select(index, element, info.shape)
        if not selection:
            raise IndexError("only integers, slices and ... can select what is written")
        selection.write(self._handle, _elements.convert(values, element))

    def _check_target(self, out: Array) -> None:
        info = self.info
        element = _elements.from_name(info.type)
        shape = element.stored_shape(element.buffer_shape(info.shape))
        is_usable = isinstance(out, numpy.ndarray) and out.flags.carray
        if not is_usable or (out.dtype, out.shape) != (info.dtype, shape):
            raise ValueError(f"`out` must be a writable C-order array of {info.dtype} {shape}")

    def read(self, out: Array | None = None) -> Array:
        """The whole buffer, in a new array or in `out`."""
        if out is None:
            whole: Array = self[...]
            return whole
        self._check_target(out)
        call("read", self._handle, 0, out.ctypes.data, out.nbytes)
        self._link.connection.show_output()
        return out

    def write(self, values: ArrayLike) -> None:
        """The same as `buffer[...] = values`."""
        self[...] = values

    def fill(self, value: ArrayLike) -> None:
        """Sets every element, on the device, to one number or to one vector."""
        element = _elements.from_name(self.info.type)
        components = numpy.broadcast_to(_elements.convert(value, element), (element.width,))
        pattern = element.pad(components).tobytes()
        call("fill", self._handle, 0, _abi.REST, pattern, len(pattern))

    def _transfer(
        self, name: str, array: Array, queue: Queue | None, after: Event | Iterable[Event]
    ) -> Event:
        connection = self._link.connection
        arguments = self._handle, 0, array.ctypes.data, array.nbytes
        event = enqueue(connection, name, *arguments, queue=queue, after=after, profile=False)
        connection.lend(event._handle, array)
        return event

    def read_async(
        self, out: Array, *, queue: Queue | None = None, after: Event | Iterable[Event] = ()
    ) -> Event:
        """Starts to read the whole buffer into `out`."""
        self._check_target(out)
        return self._transfer("read_async", out, queue, after)

    def write_async(
        self, values: ArrayLike, *, queue: Queue | None = None, after: Event | Iterable[Event] = ()
    ) -> Event:
        """Starts to write the whole buffer. Leave `values` unchanged until the event has ended."""
        info = self.info
        element = _elements.from_name(info.type)
        array = _elements.convert(values, element)
        if array.shape != info.shape:
            raise ValueError(f"the buffer has shape {info.shape}, not {array.shape}")
        return self._transfer("write_async", element.pad(array), queue, after)

    def resize(self, shape: int | Iterable[int]) -> None:
        """Changes the shape. The first bytes stay, and new ones are zero."""
        lengths = _elements.from_name(self.info.type).buffer_shape(to_shape(shape))
        call("resize", self._handle, len(lengths), to_lengths(lengths))

    def publish(self, name: str, *, replace: bool = True, sync: bool = False) -> None:
        """Names an unnamed buffer, replacing in one step what had the name."""
        call("publish", self._handle, encode_name(name), publish_flags(replace, sync))
        self._name = name
        self._renewable = self._attach(self._link.connection, self._handle)

    def sync(self) -> None:
        """Returns when this named buffer is on disk."""
        call("sync", self._link.connection.handle, self._handle)

    def seal(self) -> None:
        """Saves the buffer, and refuses all later writes."""
        call("seal", self._handle)

    def lock(self, *, shared: bool = False, timeout: float | None = None) -> Lock:
        """Takes the advisory lock, which also excludes this process's other threads."""
        connection = self._link.connection
        return Lock(
            connection,
            open_handle(connection, self._present_name(), self._readonly),
            shared,
            timeout,
        )

    def _reduce(self, reduction: int, count: int | None, options: dict[str, Any]) -> int | float:
        # numpy.sum(buffer) calls buffer.sum(axis=None, out=None).
        for name, value in options.items():
            if value is not None or name not in ("axis", "dtype", "out"):
                raise TypeError(f"the device cannot reduce with {name}; use numpy.asarray(buffer)")
        result = _abi.Number()
        call("reduce", self._handle, reduction, _count(count), None, ctypes.byref(result), 1)
        return _elements.from_number(result)

    def min(self, *, count: int | None = None, **options: Any) -> int | float:
        """The least number of the first `count` elements, found on the device. Skips NaN."""
        return self._reduce(_abi.REDUCE_MIN, count, options)

    def max(self, *, count: int | None = None, **options: Any) -> int | float:
        """The largest, in the same way."""
        return self._reduce(_abi.REDUCE_MAX, count, options)

    def sum(self, *, count: int | None = None, **options: Any) -> int | float:
        """The sum, which for integers is exact."""
        return self._reduce(_abi.REDUCE_SUM, count, options)

    def bbox(self, *, count: int | None = None, packing: int = 0) -> Array:
        """The vertices' bounding box: [[min x, y, z], [max x, y, z]]. `packing` is 3 or 4."""
        if operator.index(packing) not in (0, 3, 4):
            raise ValueError(f"vertices are packed 3 or 4, not {packing}")
        box = numpy.empty((2, 4), "float32")
        call("bbox", self._handle, packing, _count(count), None, box.ctypes.data)
        return box[:, :3].copy()

    def to_pyopencl(self, queue: "pyopencl.CommandQueue") -> "pyopencl.array.Array":
        """The same device memory as a PyOpenCL array, in a program under `clcdctl exec`."""
        finish(self._link.connection)
        return _opencl.wrap(queue, self._place, self._present_name(), self.info, self._readonly)


def _count(count: int | None) -> int:
    return _abi.REST if count is None else unsigned(count, "a count")


def publish_flags(replace: bool, sync: bool) -> int:
    return (0 if replace else _abi.BUFFER_EXCLUSIVE) | (_abi.BUFFER_SYNC if sync else 0)
