"""Prints, as NAME=VALUE lines, what another program needs to load the built libraries."""

from . import build

for name, value in build.foreign_environment().items():
    print(f"{name}={value}")
