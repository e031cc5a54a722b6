"""A client that moves to the ring, written from the manual's paragraph on it."""

import mmap
import select

import numpy as np
from harness import Session, memfd

HEADER = 4096


class Stream:
    """One direction of the ring."""

    def __init__(self, memory, header, start, size):
        self.written = np.frombuffer(memory, np.uint64, 1, header)
        self.read = np.frombuffer(memory, np.uint64, 1, header + 128)
        self.reader_sleeps = np.frombuffer(memory, np.uint32, 1, header + 256)
        self.writer_sleeps = np.frombuffer(memory, np.uint32, 1, header + 260)
        self.data = memoryview(memory)[start : start + size]

    def held(self):
        return int(self.written[0]) - int(self.read[0])

    def window(self, count, most):
        """Up to `most` bytes from that count on, without wrapping."""
        at = int(count[0]) % len(self.data)
        return self.data[at : at + most]


class RingSession(Session):
    upward = downward = None

    def start_ring(self, size):
        with memfd(HEADER + 2 * size) as file:
            self.call("ring", size=size, descriptors=[file.fileno()])
            memory = mmap.mmap(file.fileno(), 0)
        self.upward = Stream(memory, 0, HEADER, size)
        self.downward = Stream(memory, 384, HEADER + size, size)
        return self

    def _fence(self):
        """Python has no memory fence, but a system call that takes a lock serves as one."""
        select.select([self.socket], [], [], 0)

    def _sleep(self, flag, ready):
        flag[0] = 1
        self._fence()
        if not ready():
            super().receive_bytes()

    def _advance(self, count, amount, flag):
        count[0] = int(count[0]) + amount
        self._fence()
        if flag[0]:
            flag[0] = 0
            super().send_bytes(b"!")

    def send_bytes(self, data, descriptors=()):
        stream = self.upward
        if not stream:
            super().send_bytes(data, descriptors)
            return
        if descriptors:
            super().send_bytes(b"!", descriptors)
        rest = memoryview(data)
        while rest:
            window = stream.window(stream.written, min(len(rest), len(stream.data) - stream.held()))
            if window:
                window[:], rest = rest[: len(window)], rest[len(window) :]
                self._advance(stream.written, len(window), stream.reader_sleeps)
            else:
                self._sleep(stream.writer_sleeps, lambda: stream.held() < len(stream.data))

    def receive_bytes(self):
        stream = self.downward
        if not stream:
            return super().receive_bytes()
        while not stream.held():
            self._sleep(stream.reader_sleeps, stream.held)
        data = bytes(stream.window(stream.read, stream.held()))
        self._advance(stream.read, len(data), stream.writer_sleeps)
        return data
