"""Days of opening hours on the virtual clock, and kills at random moments."""

import random
import tempfile
import time
from pathlib import Path

import psutil
from common import arguments, table
from peers import Server
from soak import soak
from threadpoolctl import threadpool_limits

from ripieno.server.gallery.state import Store


def kills(count, interval=0.1):
    """The tempo rises every few milliseconds, so the saved one shows how much was lost."""
    rng, losses, damaged = random.Random(0), [], 0
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "a.toml").write_text(f'state = "."\nsave_every = {interval}')
        for _ in range(count):
            with Server("--config", folder / "a.toml") as server:
                server.osc.expect("beat")
                start, life = time.perf_counter(), rng.uniform(0.2, 0.5)
                while (elapsed := time.perf_counter() - start) < life:
                    server.osc.send("tempo", 100 + 100 * elapsed)
                    time.sleep(0.002)
                server.kill()
            losses.append(elapsed - (Store(folder).load().settings["tempo"] - 100) / 100)
            damaged += len(list(folder.glob("*damaged*")))
    table(["kills", "damaged files", "save interval, s", "most lost, s"], [[count, damaged, interval, max(losses)]])


def main():
    args = arguments(__doc__, days=7, hours=8.0, kills=100)
    threadpool_limits(1)
    days = soak(args.days, args.hours, 300, hourly=lambda: psutil.Process().memory_info().rss / 1e6)
    table(
        [
            "day",
            "notes",
            "faults",
            "stuck notes",
            "16 bars heard again",
            "CPU ms a second, solo",
            "MB after an hour",
            "at closing",
        ],
        (
            [
                d["day"],
                d["notes"],
                d["faults"],
                d["stuck"],
                d["repeats"],
                1000 * d["cpu"],
                d["samples"][0],
                d["samples"][-1],
            ]
            for d in days
        ),
    )
    if args.kills:
        kills(args.kills)


if __name__ == "__main__":
    main()
