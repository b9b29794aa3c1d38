"""Writing files without making the music wait."""

import threading
from collections.abc import Callable

from ..log import log

_MAX_WAITING = 64  # writes


class Disk:
    """One thread. Of several writes waiting under one name, only the newest is made."""

    def __init__(self) -> None:
        self.states: dict[str, str] = {}
        self._jobs: dict[object, tuple[str, Callable[[], object]]] = {}
        self._changed = threading.Condition()
        self._closed = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self._thread.start()

    def write(self, what: str, job: Callable[[], object], key: object = None) -> None:
        with self._changed:
            if len(self._jobs) < _MAX_WAITING:
                self._jobs[what, key] = (what, job)
            self._changed.notify()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or self._closed)
                if not self._jobs:
                    return
                what, job = self._jobs.pop(next(iter(self._jobs)))
            try:
                job()
                self.states[what] = "ok"
            except Exception as error:  # this thread must outlive any one job
                state = f"cannot write: {getattr(error, 'strerror', None) or error}"
                if self.states.get(what) != state:
                    log.warning("The %s %s; the last good copy stands, and the music goes on", what, state)
                self.states[what] = state

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join(10)
