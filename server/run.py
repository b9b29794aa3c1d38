"""Running a server as a process: start-up, signals, and edits to the config file."""

import asyncio
import contextlib
import gc
import sys
import threading
import webbrowser
from collections.abc import Callable, Coroutine
from functools import partial
from pathlib import Path
from typing import Any

from ..agent import Agent
from ..agent.parameters import DEFAULTS, Value
from ..music import RipienoError
from .config import Config, load_config
from .controls import load_band
from .gallery.state import State, Store
from .log import Log, log
from .server import Server
from .signals import stopping
from .timing.link import require_link

MakeAgent = Callable[[dict[str, Value]], Agent]


def run(path: Path | None, flags: dict[str, Any], make_agent: MakeAgent, *, browser: bool) -> None:
    """Play until a signal says stop. Flags outrank saved state, which outranks the file."""
    text = _contents(path) if path else None  # first, so that an edit during start-up is not missed
    config = load_config(path, flags)
    store = Store(config.state) if config.state else None
    with Log(config.log) as logs, store or contextlib.nullcontext():
        state = store.load() if store else None
        saved = _saved_settings(state, config, flags) if state else {}
        if config.parameters.get("clock") == "link":
            require_link()
        agent = make_agent(config.parameters | saved)
        if state:
            agent.restore(state.learnt)

        async def play() -> None:
            server = Server(agent, config, store, logs)
            server.controls.set_by_hand = dict.fromkeys(saved, server.conductor.now())
            server.mapper.learnt = state.controllers if state else {}
            watch = partial(_watch, server, path, flags, text) if path else None
            await _play(server, watch, browser)

        sys.setswitchinterval(0.0005)  # so that no helper thread keeps the loop waiting
        # Windows' default loop cannot watch sockets, which OSC and MQTT need.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(play())


def _saved_settings(state: State, config: Config, flags: dict[str, Any]) -> dict[str, Value]:
    saved = state.overrides(config.parameters)
    flagged = flags.get("parameters", {})
    saved = {name: value for name, value in saved.items() if name not in flagged}
    try:
        _check(config.parameters | saved, saved)
    except RipienoError as error:
        log.warning("Not taking up the saved style, network or clock: %s", error)
        return {n: value for n, value in saved.items() if n not in ("style", "network", "clock")}
    return saved


def _check(values: dict[str, Value], changed: dict[str, Value]) -> None:
    """What the table of parameters cannot tell: whether the things named are here."""
    if changed.get("clock") == "link":
        require_link()
    if changed.keys() & {"style", "network"}:
        load_band(*(str((DEFAULTS | values)[name]) for name in ("style", "network")))


async def _play(
    server: Server,
    watch: Callable[[], Coroutine[Any, Any, None]] | None,
    browser: bool,
) -> None:
    loop = asyncio.get_running_loop()
    done = asyncio.Event()
    loop.set_exception_handler(
        lambda _, context: server.conductor.fault(
            "an input", context.get("exception") or RuntimeError(context["message"])
        )
    )
    gc.freeze()  # start-up's objects need never be walked again between two notes
    with stopping(lambda: loop.is_closed() or loop.call_soon_threadsafe(done.set)):
        async with server:
            if browser:
                url = server.url + (f"?token={server.token}" if server.token else "")
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
            watcher = asyncio.create_task(watch()) if watch else None
            await done.wait()
            if watcher:
                watcher.cancel()


def _contents(path: Path) -> bytes | None:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(1 << 21)


async def _watch(server: Server, path: Path, flags: dict[str, Any], applied: bytes | None) -> None:
    def reread(old: Config) -> tuple[Config, dict[str, Value]]:
        new = load_config(path, flags)
        before = DEFAULTS | old.parameters
        after = DEFAULTS | new.parameters
        changed = {name: value for name, value in after.items() if value != before[name]}
        _check(after, changed)
        return new, changed

    seen = applied
    while True:
        await asyncio.sleep(0.4)
        before = seen
        seen = await asyncio.to_thread(_contents, path)
        if seen != before or seen == applied or not seen:
            continue  # an editor may be halfway through saving
        applied = seen
        try:
            config, changed = await asyncio.to_thread(reread, server.config)
        except Exception as error:  # whatever went wrong, the next edit must still be looked for
            log.warning("%s. Nothing has changed.", error)
            continue
        try:
            server.apply(config)
            for name, value in changed.items():
                server.controls.set(name, value, by_hand=False)
            log.info("Took up the changes to %s", path)
        except Exception as error:
            server.conductor.fault(f"taking up the changes to {path}", error)
