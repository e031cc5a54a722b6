import itertools

import numpy
import pytest

_numbers = itertools.count()


class Files:
    """Puts files into one buffer, and gets them back."""

    def __init__(self, daemon, directory):
        self.ctl = daemon.ctl
        self.directory = directory
        self.name = f"buffer{next(_numbers)}"

    def write(self, content, extension):
        path = self.directory / f"input{extension}"
        if isinstance(content, numpy.ndarray):
            numpy.save(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def get(self, extension=".npy"):
        path = self.directory / f"output{extension}"
        self.ctl("get", self.name, path)
        return path

    def array(self):
        return numpy.load(self.get())

    def put(self, content, extension, *options):
        self.ctl("put", self.name, self.write(content, extension), *options)
        return self.array()

    def refusal(self, content, extension, *options):
        return self.ctl("put", self.name, self.write(content, extension), *options, status=1).stderr


@pytest.fixture
def files(module_daemon, tmp_path):
    return Files(module_daemon, tmp_path)
