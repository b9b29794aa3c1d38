"""Every way in which the system asks the server to stop."""

import contextlib
import ctypes
import signal
import sys
import threading
from collections.abc import Callable, Iterator

_CONSOLE_CLOSED = 2
_SHUTDOWN = 6
_GRACE = 4.5  # seconds: Windows allows five


@contextlib.contextmanager
def stopping(stop: Callable[[], object]) -> Iterator[None]:
    """Inside, each such request calls `stop`, perhaps on another thread."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"):
        # A hang-up that nohup has set aside stays so.
        number = getattr(signal, name, None)
        if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):
            signal.signal(number, lambda *_: stop())
    if sys.platform != "win32":
        yield
        return
    stopped = threading.Event()

    @ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)
    def on_console_event(event: int) -> bool:
        """Wait for the note-offs and the saving: Windows ends the process when this returns."""
        if event not in (_CONSOLE_CLOSED, _SHUTDOWN):
            return False
        stop()
        stopped.wait(_GRACE)
        return True

    _handlers.append(on_console_event)
    ctypes.windll.kernel32.SetConsoleCtrlHandler(on_console_event, True)
    try:
        yield
    finally:
        stopped.set()


_handlers: list[object] = []  # Windows may call one for as long as the process lives
