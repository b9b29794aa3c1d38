"""Logging that never makes the music wait, and never grows without bound."""

import contextlib
import logging
import logging.handlers
import os
import queue
import threading
import time
from pathlib import Path

log = logging.getLogger("ripieno")
_BURST, _WINDOW = 5, 60.0  # lines of one kind, in so many seconds
_FILE_BYTES, _FILES = 1 << 20, 3


class Log(logging.Handler):
    """A thread writes the lines. If nobody reads them, they are dropped."""

    def __init__(self, file: Path | None = None) -> None:
        super().__init__()
        self._lines: queue.Queue[str | None] = queue.Queue(256)
        self._seen: dict[object, tuple[float, int]] = {}
        self._console = os.dup(2)  # our own copy, since MIDI probing silences the real one for a moment
        self._file = None
        if file:
            file.parent.mkdir(parents=True, exist_ok=True)
            self._file = logging.handlers.RotatingFileHandler(file, "a", _FILE_BYTES, _FILES - 1, "utf-8")
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def __enter__(self) -> "Log":
        logging.getLogger().addHandler(self)
        logging.raiseExceptions = False
        log.setLevel(logging.INFO)
        return self

    def __exit__(self, *error: object) -> None:
        logging.getLogger().removeHandler(self)
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(None)
        self._writer.join(0.5)

    def emit(self, record: logging.LogRecord) -> None:
        now, kind = time.monotonic(), (record.pathname, record.lineno)
        since, count = self._seen.get(kind, (now, 0))
        since, count = self._seen[kind] = (since, count + 1) if now - since < _WINDOW else (now, 1)
        limit = _BURST if record.levelno > logging.INFO else 10 * _BURST
        if count > limit:
            return
        # Other people's text stays on its own line, and cannot steer the terminal.
        line = "".join(c if c.isprintable() else "?" for c in record.getMessage()[:500])
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(line + " (more like this are not shown for a minute)" * (count == limit))

    def _write(self) -> None:
        while (line := self._lines.get()) is not None:
            if self._file:
                self._file.emit(logging.makeLogRecord({"msg": time.strftime("%Y-%m-%d %H:%M:%S ") + line}))
            with contextlib.suppress(OSError):
                os.write(self._console, f"{line}\n".encode())
