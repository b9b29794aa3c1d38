"""Finding the metre, beat, bar line and swing of a player who gives no count-in, with default settings.

`--half 0` gives the tunes that constants may be set on.
"""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from common import arguments, half_of, hymns, table
from threadpoolctl import threadpool_limits

from ripieno.agent import Agent, Do, Played
from ripieno.models import load_style
from ripieno.music import STEPS
from ripieno.music.files.read import read_many

BARS = (2, 4, 8)
PLAYED = 16  # bars
NEAR = 0.06  # seconds
# Crotchets a minute, for the metre that a tune is written in.
TEMPOS = {"4/4": (200, 220), "2/2": (200, 220), "2/4": (100, 120), "6/8": (165, 180), "3/4": (140, 160)}
KINDS = {"4/4": "Reels", "2/2": "Reels", "2/4": "Reels", "6/8": "Jigs", "3/4": "Waltzes"}


class Moment(NamedTuple):
    """How the pulse stood just after a note."""

    bar: float  # since the first full one began
    metre: bool
    beat: bool
    bar_line: bool
    knows: bool
    swing: float
    reading: tuple  # which changes only when the pulse is moved


def family(metre):
    return "compound" if metre.beat == 6 else "triple" if metre.beats % 3 == 0 else "duple"


def stroke(metre):
    """Steps from one bass note of an oom-pah to the next."""
    return {"compound": 6, "triple": metre.bar, "duple": 8 if metre.bar > 8 else 4}[family(metre)]


def falls_with(pulse, steps, period, origin, ratios):
    """Whether the pulse's marks every so many steps fall with the tune's, in one of these ratios to them."""
    own = steps * pulse.step
    mark = pulse.at - pulse.place % steps * pulse.step
    ratio = min(ratios, key=lambda ratio: abs(np.log(own / period / ratio)))
    finer = period * min(ratio, 1)
    return abs(np.log(own / period / ratio)) < 0.1 and abs((mark - origin + finer / 2) % finer - finer / 2) < NEAR


def follow(score, style, rng, tempos, swing=0.0, **settings):
    """Plays its first bars, with 10 to 15 ms of jitter and one velocity."""
    metre = score.metre
    crotchet = 60 / rng.uniform(*tempos)
    bar = metre.crotchets * crotchet
    first = np.ceil(score.start / metre.crotchets) * metre.crotchets
    line = [note for note in score.melody if note.start <= first + PLAYED * metre.crotchets]
    starts = np.array([note.start for note in line])
    starts = starts + swing / 4 * np.isclose(starts % 1, 0.5)
    origin = rng.uniform(1, 2)
    if settings.get("clock") == "internal":
        settings |= {"tempo": 60 / crotchet, "metre": str(metre)}
        origin = bar
    times = origin + starts * crotchet + rng.normal(0, rng.uniform(0.010, 0.015), len(line))
    ends = np.minimum(times + [0.9 * note.duration * crotchet for note in line], [*(times[1:] - 0.005), np.inf])
    events = [
        Played(time, note.pitch, velocity)
        for note, on, off in zip(line, times, ends)
        for time, velocity in ((on, 80), (max(off, on + 1e-3), 0))
    ]
    agent = Agent(style, mode="accompany", texture="pad", **settings)
    agent.hear(Do(0, "start"))
    listener = agent.stages.listener
    pulse = listener.pulse
    moments = []
    for event in sorted(events, key=lambda event: event.time):
        agent.run_until(event.time)
        agent.hear(event)
        if event.velocity:
            same = family(pulse.metre) == family(metre)
            levels = (0.5, 1, 2) if family(metre) == "duple" else (1,)
            beat = same and falls_with(pulse, stroke(pulse.metre), stroke(metre) / STEPS * crotchet, origin, levels)
            bar_line = beat and falls_with(pulse, pulse.metre.bar, bar, origin, (0.5, 1, 2, 4))
            at = (event.time - origin - first * crotchet) / bar
            offset = (pulse.place - pulse.count) % pulse.metre.bar
            knows = listener.timekeeper.knows_the_beat
            moments.append(Moment(at, same, beat, bar_line, knows, pulse.swing, (pulse.metre, offset)))
    return moments


def after(moments, bars):
    """At the first note that is past the downbeat which ends so many bars."""
    return next((moment for moment in moments if moment.bar > bars + 0.05), moments[-1])


def share(values):
    return round(100 * float(np.mean(values))) if len(values) else ""


def metre_row(name, takes):
    def by_bars(field):
        return " / ".join(str(share([getattr(after(take, bars), field) for take in takes])) for bars in BARS)

    known = [[moment for moment in take if moment.knows] for take in takes]
    moves = [sum(one.reading != other.reading for one, other in zip(take, take[1:])) for take in known]
    wrong = share([not moment.beat for take in known for moment in take])
    return [name, len(takes), *map(by_bars, ("metre", "beat", "bar_line", "knows")), wrong, float(np.mean(moves))]


def swing_row(name, swing, takes):
    errors = (np.mean([abs(after(take, bars).swing - swing) for take in takes]) for bars in BARS)
    swung = share([any(moment.swing for moment in take) for take in takes])
    return [name, round(swing, 2), len(takes), " / ".join(f"{error:.2f}" for error in errors), swung]


def has_even_quavers(score):
    """For at least half of its first eight bars' notes."""
    gaps = np.diff([note.start for note in score.melody if note.start < 8 * score.metre.crotchets])
    return np.mean(gaps == 0.5) > 0.5


def main():
    args = arguments(__doc__, half=1, seed=1, every=1, only="")
    if not args.data:
        return
    threadpool_limits(1)
    style = load_style()

    def chosen(scores):
        usable = (s for s in scores if str(s.metre) in TEMPOS and not s.metre_changes and half_of(s) == args.half)
        return list(usable)[:: args.every]

    def takes(scores, tempos=None, swing=0.0, **settings):
        rng = np.random.default_rng(args.seed)
        return [follow(s, style, rng, tempos or TEMPOS[str(s.metre)], swing, **settings) for s in scores]

    dances = defaultdict(list)
    for path in sorted((args.data / "lead-sheets/folk").glob("*.abc")):
        for score in chosen(read_many([path])[0]):
            dances["Hornpipes" if path.stem == "hpps" else KINDS[str(score.metre)]].append(score)
    hornpipes = [score for score in dances["Hornpipes"] if has_even_quavers(score)]
    slow = chosen(hymns(args.data))
    played = {name: takes(dances[name]) for name in ("Reels", "Jigs", "Waltzes")}
    played["Hornpipes, swung 2:1"] = takes(hornpipes, (150, 180), 2 / 3)
    played["Hymns"] = takes(slow, (75, 110))
    played["Songs"] = takes(chosen(read_many([args.data / "lead-sheets/songs"])[0]), (100, 160))
    header = ["Metre %", "Beat %", "Bar line %", "Knows the beat %", "Wrong while it knows %", "Moves after that"]
    table(["After 2 / 4 / 8 bars", "Tunes", *header], (metre_row(*each) for each in played.items()))
    if args.only == "metre":
        return
    running = [s for s in dances["Reels"] if s.metre.bar == 16 and has_even_quavers(s)][::3] + hornpipes
    rows = [swing_row(f"{name}, `follow`", 0.0, played[name]) for name in ("Reels", "Waltzes", "Hymns")]
    rows.append(swing_row("Hymns, `internal`", 0.0, takes(slow, (75, 110), clock="internal")))
    for clock in ("follow", "internal"):
        for swing in (0.0, 0.4, 2 / 3, 1.0):
            rows.append(swing_row(f"Running quavers, `{clock}`", swing, takes(running, (140, 180), swing, clock=clock)))
    table(["", "Swing played", "Tunes", "Mean error after 2 / 4 / 8 bars", "Ever swung %"], rows)


if __name__ == "__main__":
    main()
