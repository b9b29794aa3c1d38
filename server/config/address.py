"""The names of other machines and other rooms."""

import re
from typing import NamedTuple

from ...support.errors import RipienoError, quoted

LOOPBACK = "127.0.0.1"
MAX_PORT = 65535


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def parse_address(text: str, default_port: int | None = None) -> Address:
    """Read `HOST:PORT`, `[::1]:PORT` or a port alone; or, given a default port, a host alone."""
    host, colon, port = text.strip().rpartition(":")
    if not colon and not port.isdecimal() and default_port and port:
        host = port
        port = str(default_port)
    if "@" in text:
        raise RipienoError("a user name or password cannot go in an address: put it in the config file")
    is_port = port.isdecimal() and len(port) < 6 and 0 < int(port) <= MAX_PORT
    if not is_port or "/" in host or not host.isprintable():
        wanted = f"HOST:PORT with a port from 1 to {MAX_PORT}, such as 127.0.0.1:9401"
        raise RipienoError(f"{quoted(text)} is not {wanted}")
    return Address(host.strip("[]") or LOOPBACK, int(port))


def checked_id(name: str) -> str:
    """Return a room's name if it can go in topics, port names and file names."""
    if not re.fullmatch(r"\w[\w.-]{0,31}", name) or name == "all":
        advice = "use up to 32 letters, digits, _ . or -, and not 'all'"
        raise RipienoError(f"{quoted(name)} is not an id: {advice}")
    return name
