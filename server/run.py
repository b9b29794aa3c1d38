"""Running a server as a process: start-up, signals, and edits to its files."""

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
from .controls import in_order, load_band
from .gallery.state import State, Store
from .log import Log, log
from .presets import Presets
from .server import Server
from .signals import stopping
from .songs.opening import Opening, SongFlags, song_settings
from .timing.link import require_link
from .watch import Watched

MakeAgent = Callable[[dict[str, Value]], Agent]


def run(
    path: Path | None,
    flags: dict[str, Any],
    make_agent: MakeAgent,
    *,
    preset: str | None = None,
    song: SongFlags | None = None,
    browser: bool,
) -> None:
    """Play until a signal says stop. Flags outrank the preset, then saved state, and then the file."""
    file = Watched(path) if path else None
    config = load_config(path, flags)
    store = Store(config.state) if config.state else None
    with Log(config.log) as logs, store or contextlib.nullcontext():
        state = store.load() if store else None
        saved = _saved_settings(state, config, flags) if state else {}
        presets = Presets(config.presets)
        presets.borrowed = {name: value for name, value in state.borrowed.items() if name in saved} if state else {}
        chosen = _start_with(preset, presets, config.parameters | saved, flags) if preset else {}
        settings = config.parameters | saved | chosen
        if settings.get("clock") == "link":
            require_link()
        flagged = flags.get("parameters", {})
        from_file = {name: value for name, value in config.parameters.items() if name not in flagged}
        insists = bool(flagged.keys() & {"song", "loop"})
        opening = Opening(song_settings([from_file, saved, chosen, flagged]), song or SongFlags(), insists)
        agent = make_agent({name: value for name, value in settings.items() if name not in ("song", "loop")})
        if state:
            agent.restore(state.learnt)

        async def play() -> None:
            server = Server(agent, config, store, logs, opening)
            server.controls.set_by_hand = dict.fromkeys(saved.keys() - chosen.keys(), server.conductor.now())
            server.controls.presets = presets
            server.mapper.learnt = state.controllers if state else {}
            watch = partial(_watch, server, file, flags) if file or config.patterns else None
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


def _start_with(preset: str, presets: Presets, settings: dict[str, Value], flags: dict[str, Any]) -> dict[str, Value]:
    """What `--preset` sets, which is nothing that has a flag of its own."""
    flagged = flags.get("parameters", {})
    values, borrowed = presets.switch(preset, DEFAULTS | settings)
    presets.borrowed = {name: value for name, value in borrowed.items() if name not in flagged}
    return {name: value for name, value in values.items() if name not in flagged}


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
    done = server.done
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


async def _watch(server: Server, file: Watched | None, flags: dict[str, Any]) -> None:
    """Look for edits to the config file, the pattern file and the folder of songs."""
    while True:
        await asyncio.sleep(0.4)
        try:
            if file and await asyncio.to_thread(file.changed) and file.contents:
                await _take_up(server, file.path, flags)
            await server.patterns.look(server.config.patterns)
            await server.controls.songs.look(server.config.songs)
        except Exception as error:  # whatever went wrong, the next edit must still be looked for
            server.conductor.fault("taking up an edit", error)


async def _take_up(server: Server, path: Path, flags: dict[str, Any]) -> None:
    def reread(old: Config) -> tuple[Config, dict[str, Value]]:
        new = load_config(path, flags)
        before = DEFAULTS | old.parameters
        after = DEFAULTS | new.parameters
        changed = {name: value for name, value in after.items() if value != before[name]}
        _check(after, changed)
        return new, changed

    try:
        config, changed = await asyncio.to_thread(reread, server.config)
    except Exception as error:
        log.warning("%s. Nothing has changed.", error)
        return
    server.apply(config)
    controls = server.controls
    await controls.songs.look(config.songs)
    if "song" in changed:
        changed |= song_settings([config.parameters])
    for name in in_order(changed):
        try:
            controls.set(name, changed[name], by_hand=False)
        except RipienoError as error:  # a song or a bar that is not there
            controls.refuse(error, str(path))
    if "tempo" in changed:
        controls.songs.give_tempo(float(changed["tempo"]))
    log.info("Took up the changes to %s", path)
