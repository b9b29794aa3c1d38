"""Keeping what it has learnt, and its settings, across a restart or a power cut."""

import contextlib
import io
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ...agent import Agent, Snapshot
from ...agent.parameters import Value, checked, parameter
from ...art import Improviser
from ...music import RipienoError
from ...support.atomic import write_atomically
from ..log import log
from .migration import novelty_from_format_1

FORMAT = 2
MAX_BYTES = 16 << 20


@dataclass(frozen=True)
class State:
    settings: dict[str, Value]  # those that were changed while it ran
    configured: dict[str, Value]  # and what the config file had said of them
    controllers: dict[int, str]
    learnt: Snapshot
    borrowed: dict[str, Value] = field(default_factory=dict)  # what the next preset gives back

    @classmethod
    def of(
        cls,
        agent: Agent,
        changed: set[str],
        configured: dict[str, Value],
        controllers: dict[int, str],
        borrowed: Mapping[str, Value] | None = None,
    ) -> State:
        # Not the seed: the same music would then start again after every power cut.
        settings = {name: agent.settings[name] for name in changed - {"seed"}}
        return cls(settings, dict(configured), dict(controllers), agent.snapshot(), dict(borrowed or {}))

    def overrides(self, configured: Mapping[str, Value]) -> dict[str, Value]:
        """The saved settings, but for those that have since been changed in the config file."""
        before = self.configured
        return {n: v for n, v in self.settings.items() if configured.get(n) == before.get(n)}


class Store:
    """A state folder. Inside `with`, no other server can use it."""

    def __init__(self, folder: Path) -> None:
        from filelock import FileLock

        self._folder = folder
        self._latest = folder / "state.npz"
        self._previous = folder / "state.previous.npz"
        self._lock = FileLock(folder / "state.lock", blocking=False, thread_local=False)

    def __enter__(self) -> Store:
        # A disk that cannot be written to is reported at each save.
        with contextlib.suppress(OSError):
            self._claim()
        return self

    def __exit__(self, *error: object) -> None:
        self._lock.release(force=True)

    def _claim(self) -> None:
        """The system lets go of the lock if the server dies."""
        if not self._lock.is_locked:
            self._folder.mkdir(parents=True, exist_ok=True)
            try:
                self._lock.acquire()
            except TimeoutError:
                raise RipienoError(
                    f"another Ripieno is using the state folder {self._folder}: give each its own with --state"
                ) from None

    def save(self, state: State) -> None:
        self._claim()
        manifest = {key: value for key, value in vars(state).items() if key != "learnt"}
        manifest |= {"motifs": state.learnt.motifs, "format": FORMAT}
        buffer = io.BytesIO()
        arrays: dict[str, Any] = dict(state.learnt.novelty)
        arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)
        np.savez(buffer, **arrays)
        write_atomically(self._latest, buffer.getvalue(), keep=self._previous)

    def load(self) -> State | None:
        for path in (self._latest, self._previous):
            try:
                return _read(path)
            except FileNotFoundError, NotADirectoryError:
                continue
            except (_Newer, PermissionError) as error:
                raise RipienoError(f"{path}: {getattr(error, 'strerror', error)}") from error
            except Exception as error:  # damage can look like anything
                kept = path
                with contextlib.suppress(OSError):  # a read-only disk keeps it where it is
                    kept = path.replace(path.with_name(f"{path.name}.damaged-{time.time_ns()}"))
                log.warning("%s is damaged (%s), and is kept as %s", path.name, error, kept.name)
        return None


class _Newer(Exception):
    pass


def _read(path: Path) -> State:
    with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as archive:
        if sum(member.file_size for member in archive.zip.infolist()) > MAX_BYTES:
            raise ValueError("too large")
        manifest = json.loads(archive["manifest"].tobytes())
        if manifest["format"] > FORMAT:
            raise _Newer("it was saved by a newer Ripieno: upgrade, or use another --state folder")
        learnt = {name: archive[name] for name in archive.files if name != "manifest"}
    if manifest["format"] == 1:
        learnt = novelty_from_format_1(learnt)
    Improviser().restore(learnt)  # proves that it fits
    controllers = {int(cc): parameter(name).name for cc, name in manifest["controllers"].items()}
    motifs = [tuple(map(int, motif)) for motif in manifest["motifs"]]
    settings = checked(manifest["settings"])
    borrowed = checked(manifest.get("borrowed", {}))
    return State(settings, dict(manifest["configured"]), controllers, Snapshot(motifs, learnt), borrowed)
