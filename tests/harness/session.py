"""An attached client, with short forms of the frequent calls."""

import fcntl
import mmap
import os
from pathlib import Path

import numpy as np

from .client import Client

MIB = 1 << 20
KERNELS = Path(__file__).with_name("kernels.cl").read_text()


def ints(*values):
    return np.array(values, np.int32).tobytes()


def memfd(size, seals=fcntl.F_SEAL_SHRINK, label="test"):
    """An open file, to be used in a `with`."""
    descriptor = os.memfd_create(label, os.MFD_ALLOW_SEALING)
    os.ftruncate(descriptor, size)
    fcntl.fcntl(descriptor, fcntl.F_ADD_SEALS, seals)
    return open(descriptor, "r+b", buffering=0)


class Session(Client):
    _kernels = None

    def make(self, method, /, **params):
        """Makes an object, and returns its id."""
        number = self.number()
        self.call(method, id=number, **params)
        return number

    def create(self, count, type="int", **params):
        return self.make("create", type=type, shape=[count], **params)

    def open(self, name, **params):
        return self.make("open", name=name, **params)

    def put(self, values, **params):
        """A new buffer of ints."""
        buffer = self.create(len(values), **params)
        self.write(buffer, np.asarray(values, np.int32).tobytes())
        return buffer

    def write(self, buffer, data):
        for at in range(0, len(data), MIB):
            more = at + MIB < len(data)
            self.call("write", buffer=buffer, offset=at, data=data[at : at + MIB], more=more)

    def read(self, buffer):
        size = self.stat(buffer)["size"]
        requests = [
            self.request("read", buffer=buffer, offset=at, size=min(MIB, size - at))
            for at in range(0, size, MIB)
        ]
        return b"".join(self.result(request)["data"] for request in requests)

    def get(self, buffer, dtype=np.int32):
        """The values of a handle's buffer, or of the buffer with that name, as a list."""
        if not isinstance(buffer, str):
            return np.frombuffer(self.read(buffer), dtype).tolist()
        handle = self.open(buffer, access="read")
        values = self.get(handle, dtype)
        self.call("release", id=handle)
        return values

    def stat(self, buffer):
        return self.call("stat", **{"name" if isinstance(buffer, str) else "buffer": buffer})

    def listing(self):
        """Every named buffer's description, by name."""
        found = {}
        while True:
            page = self.call("list", after=next(reversed(found), None))
            found.update((buffer["name"], buffer) for buffer in page["buffers"])
            if not page["more"]:
                return found

    def launch_params(self, kernel, *args, items=None, **params):
        """An argument that is a plain number is a buffer for the first parameter, else a value."""
        if "program" not in params:
            self._kernels = self._kernels or self.make("build", source=KERNELS)
            params["program"] = self._kernels
        args = [
            arg if isinstance(arg, dict) else {"number" if index else "buffer": arg}
            for index, arg in enumerate(args)
        ]
        return {"kernel": kernel, "args": args, "global": items, **params}

    def launch(self, kernel, *args, **params):
        self.call("launch", **self.launch_params(kernel, *args, **params))

    def start(self, kernel, *args, **params):
        """A pipelined launch. Returns its event."""
        return self.pipeline("launch", **self.launch_params(kernel, *args, **params))

    def pipeline(self, method, /, **params):
        """Sends a command as a notification, and returns its event."""
        event = self.number()
        self.notify(method, event=event, **params)
        return event

    def outcome(self, event):
        """Waits for an event: "ok", or the code of its error."""
        return self.notice("complete", event=event).get("error", {"code": "ok"})["code"]

    def block(self, **params):
        """Holds a queue up until the returned user event is signalled."""
        event = self.number()
        self.call("user_event", event=event)
        self.notify("marker", after=[event], **params)
        return event

    def settle(self):
        """Returns when the worker has read all that was sent, and its notices so far are in."""
        self.call("describe")

    def map(self, size, label="test"):
        """Shares new memory with the worker. Returns its id and the memory."""
        with memfd(size, label=label) as file:
            host = self.make("map", size=size, descriptors=[file.fileno()])
            return host, mmap.mmap(file.fileno(), size)
