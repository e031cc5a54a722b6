"""Waiting for events in asyncio, without threads: the loop watches the connection's descriptor."""

import asyncio
import contextlib
import ctypes
import itertools

from . import _abi
from ._library import Handle, call, library

_tokens = itertools.count(1)
_futures: dict[int, "asyncio.Future[None]"] = {}
_watched: dict[tuple[asyncio.AbstractEventLoop, Handle], set[int]] = {}


def _resolve(token: int) -> None:
    future = _futures.get(token)
    if future and not future.done():
        future.set_result(None)


def _on_end(_event: int, _status: int, token: int) -> None:
    # Another thread's loop may be the one that dispatches, and this one may have closed.
    if future := _futures.get(token):
        with contextlib.suppress(RuntimeError):
            future.get_loop().call_soon_threadsafe(_resolve, token)


_ON_END = _abi.EventCallback(_on_end)


def _dispatch(connection: Handle, tokens: set[int]) -> None:
    if library.clcd_dispatch(connection) not in (_abi.OK, _abi.INTERRUPTED):
        for token in tokens:
            _resolve(token)


async def ended(connection: Handle, event: Handle) -> None:
    """Returns when the event or its connection has ended, in whatever way."""
    loop = asyncio.get_running_loop()
    descriptor = ctypes.c_int()
    call("descriptor", connection, ctypes.byref(descriptor))
    tokens = _watched.setdefault((loop, connection), set())
    token = next(_tokens)
    try:
        if not tokens:
            loop.add_reader(descriptor.value, _dispatch, connection, tokens)
        tokens.add(token)
        _futures[token] = loop.create_future()
        call("event_on_end", event, _ON_END, token)
        await _futures[token]
    finally:
        _futures.pop(token, None)
        tokens.discard(token)
        if not tokens:
            del _watched[loop, connection]
            loop.remove_reader(descriptor.value)
