"""A child process's end of its socket to the server. `child.py` is the other end."""

import faulthandler
import json
import os
import signal
import socket
import sys
from typing import Any

AFRESH = 75  # the exit status that asks for a new process, and is no fault
# Seconds stuck in a driver, after which the process ends and the server starts another.
_HUNG = 10.0


def join_server() -> tuple[socket.socket, list[Any]]:
    """The socket, and the arguments that this process was started with."""
    # A signal to the whole service must leave this process time to pass on the last note-offs.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    sys.setswitchinterval(0.0002)
    return _socket(), json.loads(sys.argv[1])


def _socket() -> socket.socket:
    if sys.platform != "win32":
        return socket.socket(fileno=sys.stdin.fileno())
    print(os.getpid(), flush=True)
    link = socket.fromshare(sys.stdin.buffer.read())
    print(flush=True)
    return link


def line_of(*message: object) -> bytes:
    return json.dumps(message).encode() + b"\n"


def still_alive() -> None:
    """The process ends unless this is called again within `_HUNG` seconds."""
    faulthandler.dump_traceback_later(_HUNG, exit=True)
