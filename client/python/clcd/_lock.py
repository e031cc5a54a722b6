"""A buffer's advisory lock."""

import ctypes

from . import _abi
from ._connection import Connection
from ._library import Handle, call, library, wait
from ._queue import finish

# A lock is granted in order of asking, so each new attempt would lose its place.
_UNSLICED_MS = 2**52


class Lock:
    """A lock that is held, until release() or the end of its `with` block. See Buffer.lock()."""

    abandoned: bool
    """The last exclusive holder died holding it, so the data may be half changed."""

    def __init__(
        self, connection: Connection, handle: Handle, shared: bool, timeout: float | None
    ) -> None:
        abandoned = ctypes.c_bool()
        self._connection = connection
        self._handle: Handle | None = handle
        del handle

        def attempt(milliseconds: int) -> int:
            limit = _abi.FOREVER if timeout is None else milliseconds
            flags = _abi.LOCK_SHARED if shared else 0
            return int(library.clcd_lock(self._handle, flags, limit, ctypes.byref(abandoned)))

        try:
            wait(attempt, timeout, "the lock", slice_ms=_UNSLICED_MS)
        except BaseException:
            self._handle = None
            raise
        self.abandoned = abandoned.value

    def _unlock(self) -> None:
        handle, self._handle = self._handle, None
        if handle and self._connection.alive:
            call("unlock", handle)

    def release(self) -> None:
        """Waits for the default queue, whose commands the lock protects, and unlocks."""
        try:
            if self._handle:
                finish(self._connection)
        finally:
            self._unlock()

    def __enter__(self) -> "Lock":
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if failure is None or (issubclass(failure, Exception) and self._connection.alive):
            self.release()
        else:
            self._unlock()
