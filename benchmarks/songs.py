"""Playing lead sheets with made-up players: on the virtual clock, and through the installed server over OSC."""

import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from common import arguments, table
from peers import Server
from players import downbeats, events_of, performed, rubato, with_faults, with_left_hand, with_ornaments
from rigs import Take
from song_rigs import SongTake
from threadpoolctl import threadpool_limits

from ripieno.agent import NoteOut, prepare_song
from ripieno.music import VOICES, read_full

SHEETS = 20
AT_ONCE = 5  # servers
PLAYERS = {
    "rubato": lambda notes, song, clock, rng: notes,
    "and 5% wrong notes": lambda notes, song, clock, rng: with_faults(notes, rng, missing=0, added=0),
    "and 5% each of wrong, missing and added": lambda notes, song, clock, rng: with_faults(notes, rng),
    "and ornaments": lambda notes, song, clock, rng: with_ornaments(notes, rng),
    "and a left hand": with_left_hand,
}


def performance(path, player):
    """Up to 15% off the written tempo, with up to 15% of rubato, 15 ms of jitter and a last ritardando."""
    full = read_full(path)
    song = prepare_song(full)
    rng = np.random.default_rng(list(path.name.encode()))
    clock = rubato(song.last / 4, song.tempo * rng.uniform(0.85, 1.15), rng)
    return song, clock, PLAYERS[player](performed(full.score.melody, clock, rng), song, clock, rng)


def ends_together(take, song, clock, notes):
    """The last chord comes within 60 ms, and is let go within 0.2 s of the player's last note."""
    silent = max(out.time for out in take if isinstance(out, NoteOut))
    is_on_time = abs(take.struck()[-1].time - clock(song.last / 4)) <= 0.06
    return is_on_time and not take.sounding() and abs(silent - max(note.end for note in notes)) <= 0.2


def virtual(path, player, *, has_song=True):
    song, clock, notes = performance(path, player)
    take = SongTake(song, notes) if has_song else Take(events_of(notes), notes[-1].end + 10)
    return list(downbeats(take, song, clock)), ends_together(take, song, clock, notes)


class Received(Take):
    def __init__(self, osc, start):
        notes = osc.of("note")
        self += [NoteOut(at - start, VOICES.index(voice), pitch, velocity) for at, voice, pitch, velocity in notes]


def over_osc(path):
    song, clock, notes = performance(path, "and 5% wrong notes")
    with Server("--song", path) as server:
        osc = server.osc
        osc.expect("song", "waiting")
        start = time.perf_counter()
        sent = []
        for event in events_of(notes):
            osc.listen(start + event.time - time.perf_counter() - 0.001)
            while time.perf_counter() < start + event.time:
                pass
            sent += [time.perf_counter() - start] * bool(event.velocity)
            osc.send("note", event.pitch, event.velocity)
        osc.listen(4)
        assert server.health()["faults"] == 0
        take = Received(osc, start)
    attacks = np.array([note.time for note in take.struck()] + [np.inf])
    waits = attacks[np.searchsorted(attacks, sent)] - sent
    return list(downbeats(take, song, clock)), ends_together(take, song, clock, notes), waits[waits < 0.02]


def row(name, results):
    right = np.concatenate([result[0] for result in results])
    return [name, len(right), 100 * right.mean(), f"{sum(result[1] for result in results)} of {len(results)}"]


def main():
    args = arguments(__doc__, folder="songs", live=1, virtual=1)
    threadpool_limits(1)
    paths = sorted((args.data / "lead-sheets" / args.folder).iterdir())
    chosen = paths[:: len(paths) // SHEETS][:SHEETS]
    header = ["downbeats", "written chord within 60 ms, %", "end together"]
    if args.live:
        with ProcessPoolExecutor(AT_ONCE) as pool:
            results = list(pool.map(over_osc, chosen))
        replies = 1000 * np.percentile(np.concatenate([result[2] for result in results]), [50, 99])
        table(["", *header, "median reply, ms", "99th"], [[*row("over OSC", results), *replies.tolist()]])
    if not args.virtual:
        return
    rows = [row(player, [virtual(path, player) for path in paths]) for player in PLAYERS]
    rows.append(row("rubato, with no song loaded", [virtual(path, "rubato", has_song=False) for path in chosen]))
    table(["on the virtual clock", *header], rows)


if __name__ == "__main__":
    main()
