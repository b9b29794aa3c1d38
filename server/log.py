"""Logging that never makes the music wait, and never grows without bound."""

import contextlib
import logging
import os
import queue
import threading
import time
from collections.abc import Callable
from logging.handlers import RotatingFileHandler
from pathlib import Path

log = logging.getLogger("ripieno")
_WINDOW = 60.0  # seconds
_BURST = 5  # warnings of one kind that are shown in that time
_FILE_BYTES = 1 << 20
_FILES = 3


class _Writer:
    """A thread that writes lines to one place.

    If that place stops taking them, they are dropped.
    """

    def __init__(self, write: Callable[[str], object]) -> None:
        self._write = write
        self._lines: queue.Queue[str | None] = queue.Queue(256)
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def put(self, line: str | None) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(line)

    def _work(self) -> None:
        while (line := self._lines.get()) is not None:
            with contextlib.suppress(OSError):
                self._write(line)

    def close(self) -> None:
        self.put(None)
        self._thread.join(0.5)


class Log(logging.Handler):
    """The console and the file are written apart, so that neither can hold up the other."""

    def __init__(self, file: Path | None = None) -> None:
        super().__init__()
        self.states: dict[str, str] = {}
        self._seen: dict[object, tuple[float, int]] = {}
        self._writers: list[_Writer] = []
        with contextlib.suppress(OSError):
            # Not sys.stderr, whose lock a stuck write would hold at exit.
            console = os.fdopen(2, "wb", buffering=0, closefd=False)
            self._writers.append(_Writer(lambda line: console.write(f"{line}\n".encode())))
        if file:
            self._file = RotatingFileHandler(
                file,
                maxBytes=_FILE_BYTES,
                backupCount=_FILES - 1,
                encoding="utf-8",
                delay=True,
            )
            self._file.handleError = self._raise
            self._writers.append(_Writer(self._write_file))

    def __enter__(self) -> Log:
        logging.getLogger().addHandler(self)
        logging.raiseExceptions = False
        log.setLevel(logging.INFO)
        return self

    def __exit__(self, *error: object) -> None:
        logging.getLogger().removeHandler(self)
        for writer in self._writers:
            writer.close()

    def emit(self, record: logging.LogRecord) -> None:
        now = time.monotonic()
        kind = (record.pathname, record.lineno)
        since, count = self._seen.get(kind, (now, 0))
        since, count = self._seen[kind] = (since, count + 1) if now - since < _WINDOW else (now, 1)
        limit = _BURST if record.levelno > logging.INFO else 10 * _BURST
        if count > limit:
            return
        # Other people's text stays on its own line, and cannot steer the terminal.
        line = "".join(c if c.isprintable() else "?" for c in record.getMessage()[:500])
        for writer in self._writers:
            writer.put(line + " (more like this are not shown for a minute)" * (count == limit))

    @staticmethod
    def _raise(record: logging.LogRecord) -> None:
        raise  # what the file's handler has just caught

    def _write_file(self, line: str) -> None:
        """Each line tries again, so a disk that is mounted late or mended is taken up."""
        try:
            Path(self._file.baseFilename).parent.mkdir(parents=True, exist_ok=True)
            stamp = time.strftime("%Y-%m-%d %H:%M:%S")
            self._file.emit(logging.makeLogRecord({"msg": f"{stamp} {line}"}))
            self.states = {"log": "ok"}
        except OSError as error:
            if self.states != (states := {"log": f"cannot write: {error.strerror}"}):
                self.states = states
                log.warning("The log file %s; the music goes on", states["log"])
