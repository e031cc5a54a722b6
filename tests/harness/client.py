"""A client made of stock msgpack and a plain socket, as docs/protocol.md describes it."""

import contextlib
import itertools
import socket

import msgpack
import pytest

REQUEST, RESPONSE, NOTIFICATION = range(3)


class RemoteError(Exception):
    """The error in a response."""

    def __init__(self, error):
        super().__init__(f"{error['code']}: {error['message']}")
        self.error = error
        self.code = error["code"]
        self.message = error["message"]


@contextlib.contextmanager
def refused(code, mentioning=""):
    """Expects the block to raise a RemoteError with that code and a message."""
    with pytest.raises(RemoteError) as caught:
        yield caught
    assert caught.value.code == code, str(caught.value)
    assert caught.value.message
    assert mentioning in caught.value.message


class Client:
    """One connection. Reading from one that has ended raises ConnectionError."""

    def __init__(self, path, timeout=60):
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(timeout)
        try:
            self.socket.connect(str(path))
        except OSError:
            self.socket.close()
            raise
        self.welcome = None
        self.attached = None
        self.notices = []  # (method, params), in order of arrival, until notice() takes them
        self.responses = {}
        self._unpacker = msgpack.Unpacker()
        self._requests = itertools.count(1)
        self._numbers = itertools.count(1)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.socket.close()

    def number(self):
        """An unused number, for an object or an event."""
        return next(self._numbers)

    def send_bytes(self, data, descriptors=()):
        if descriptors:
            data = data[socket.send_fds(self.socket, [data], descriptors) :]
        if data:
            self.socket.sendall(data)

    def receive_bytes(self):
        data = self.socket.recv(1 << 20)
        if not data:
            raise ConnectionResetError("the daemon closed the connection")
        return data

    def notify(self, method, /, **params):
        self.send_bytes(msgpack.packb([NOTIFICATION, method, [params]]))

    def request(self, method, /, descriptors=(), **params):
        """Sends a request, and returns the id to give to result()."""
        request = next(self._requests)
        self.send_bytes(msgpack.packb([REQUEST, request, method, [params]]), descriptors)
        return request

    def request_many(self, count, method, /, **params):
        """In one write: many small ones fill the socket of a daemon that holds us back."""
        requests = [next(self._requests) for _ in range(count)]
        self.send_bytes(b"".join(msgpack.packb([REQUEST, n, method, [params]]) for n in requests))
        return requests

    def result(self, request):
        while request not in self.responses:
            self.receive()
        error, result = self.responses.pop(request)
        if error is not None:
            raise RemoteError(error)
        return result

    def call(self, method, /, **params):
        return self.result(self.request(method, **params))

    def receive(self):
        """Waits for one message, files it, and returns it."""
        while (message := next(self._unpacker, None)) is None:
            self._unpacker.feed(self.receive_bytes())
        if message[0] == RESPONSE:
            _, request, error, result = message
            self.responses[request] = (error, result)
        else:
            kind, method, (params,) = message
            assert kind == NOTIFICATION
            self.notices.append((method, params))
        return message

    def notice(self, method, /, **fields):
        """Waits for, and takes, the first such notice that has those fields."""
        index = 0
        while True:
            while index == len(self.notices):
                self.receive()
            name, params = self.notices[index]
            if name == method and fields.items() <= params.items():
                return self.notices.pop(index)[1]
            index += 1

    def wait_closed(self):
        """Files what still arrives, until the daemon closes the connection."""
        with contextlib.suppress(ConnectionError):
            while True:
                self.receive()

    def hello(self):
        self.welcome = self.call("hello", version=1)
        return self

    def attach(self, **params):
        self.attached = self.call("attach", **params)
        return self
