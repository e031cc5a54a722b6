"""Drives the built programs from outside. docs/development.md shows how."""

from . import build
from .client import Client, RemoteError, refused
from .daemon import Daemon
from .process import descriptor_count, is_alive, resident_bytes, wait_until

__all__ = [
    "Client",
    "Daemon",
    "RemoteError",
    "build",
    "descriptor_count",
    "is_alive",
    "refused",
    "resident_bytes",
    "wait_until",
]
