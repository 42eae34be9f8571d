"""Whose program is at the other end of a loopback connection. Every user of a machine can reach its ports."""

import os
import socket
import struct
import sys
from contextlib import suppress
from pathlib import Path

_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))


def is_another_users(client: tuple[str, int], server: tuple[str, int]) -> bool:
    """Only Linux tells. Root is let in: it can read the results anyway, and it forwards ports for virtual machines."""
    return sys.platform == "linux" and owner_of(client, server) not in (None, 0, os.getuid())


def owner_of(client: tuple[str, int], server: tuple[str, int]) -> int | None:
    near, far = _spelled(*client), _spelled(*server)
    for table in _TABLES:
        with suppress(FileNotFoundError):
            for _, local, remote, _, _, _, _, user, *_ in map(str.split, table.read_text("ascii").splitlines()[1:]):
                if local.endswith(near) and remote.endswith(far):  # An IPv6 socket's end with their IPv4 form.
                    return int(user)
    return None


def _spelled(host: str, port: int) -> str:
    return f"{struct.unpack('=I', socket.inet_aton(host))[0]:08X}:{port:04X}"
