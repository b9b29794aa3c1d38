"""A process that reads and prepares songs, one at a time, until the server has gone.

It imports the rest of Ripieno only after it has given way to the server.
"""

import contextlib
import ctypes
import multiprocessing
import os
import signal
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ...support.errors import RipienoError
from . import pieces

if TYPE_CHECKING:
    from ...agent import Song

_NICE = 10
_BELOW_NORMAL = 0x4000  # Windows' priority class


class Job(NamedTuple):
    path: Path
    name: str
    style: str | Path


def run(server: Any) -> None:
    """Says once that it is ready. Then it answers each `Job` on the connection with a song, or with why not."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends this
    threading.Thread(target=_end_with_server, daemon=True).start()
    _give_way()
    _warm_up()
    with contextlib.suppress(EOFError, OSError):
        server.send(None)
        while True:
            pieces.send(server, _answer(server.recv()))


def _end_with_server() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _give_way() -> None:
    if sys.platform == "win32":
        this_process = ctypes.c_void_p(-1)
        ctypes.windll.kernel32.SetPriorityClass(this_process, _BELOW_NORMAL)
    else:
        os.nice(_NICE)


def _warm_up() -> None:
    """The first song that is prepared pays for loading the chord layer, so it is not one that anybody waits for."""
    from threadpoolctl import threadpool_limits

    from ...agent import prepare_song
    from ...music import Note, Score

    threadpool_limits(1)  # idle BLAS threads spin
    prepare_song(Score({"soprano": (Note(60, 0, 4),)}, phrase_ends=(4,)))


def _answer(job: Job) -> Song | str:
    """The cause never names a file, since it goes to every client."""
    from ...agent import prepare_song
    from ...models import load_style
    from ...music import read_full

    try:
        style = load_style(job.style)
    except RipienoError:
        return "the style that is playing can no longer be read"
    try:
        return prepare_song(read_full(job.path), job.name, style)
    except RipienoError as error:
        return str(error).removeprefix(f"{job.path}: ")
    except Exception as error:  # whatever an odd score leads to, the next one must still load
        return f"it could not be prepared ({type(error).__name__})"
