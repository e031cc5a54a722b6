"""Users with real, distinct uids. They need no accounts: the daemon goes by numbers."""

import contextlib
import os
import subprocess
from dataclasses import dataclass

import pytest

LAB, ADMINS = 64101, 64102
LAB_ACCOUNT = 64100

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="acting as other users needs root")


@dataclass(frozen=True)
class Person:
    uid: int
    groups: tuple[int, ...] = ()

    @contextlib.contextmanager
    def acting(self):
        """A connection keeps the identity that it was made with."""
        gid, groups = os.getegid(), os.getgroups()
        os.setgroups(self.groups)
        os.setegid(self.uid)
        os.seteuid(self.uid)
        try:
            yield
        finally:
            os.seteuid(0)
            os.setegid(gid)
            os.setgroups(groups)

    def connect(self, daemon, **options):
        with self.acting():
            return daemon.connect(**options)

    def attach(self, daemon, **params):
        return self.connect(daemon).attach(**params)

    def call(self, daemon, method, /, **params):
        with self.acting():
            return daemon.call(method, **params)

    def can(self, *command):
        """Whether the command succeeds for this user."""
        done = subprocess.run(
            command,
            user=self.uid,
            group=self.uid,
            extra_groups=self.groups,
            cwd="/",
            capture_output=True,
            check=False,
        )
        return done.returncode == 0


ALICE = Person(64001, (LAB,))
BOB = Person(64002)
CAROL = Person(64003, (LAB,))
ADMIN = Person(64004, (ADMINS,))

LAB_CONFIG = f"""
[daemon]
admin_group = {ADMINS}

[pool @lab]
account = {LAB_ACCOUNT}
members = @{LAB}
"""
