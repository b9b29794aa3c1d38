"""The chord layer under real tunes, from their melody and metre alone: beside a flat model, and less each level.

Constants are set on half A of each folder (`--half 0`), and half B is reported.
"""

import time
import tracemalloc
from dataclasses import replace
from itertools import pairwise

import numpy as np
from common import arguments, chorales, half_of, hymns, table
from threadpoolctl import threadpool_limits

from ripieno.models.harmony import TRIADS, ChordFilter, learn, shipped_layer, smooth, triad_of
from ripieno.models.harmony.beats import STRESS, position_of
from ripieno.models.harmony.ending import last_note
from ripieno.models.harmony.features import EARLY_RHYTHM, RHYTHM
from ripieno.models.harmony.learning.examples import tune_of
from ripieno.models.harmony.levels import CONTEXTS, IS_PLACE, STRAIN
from ripieno.models.harmony.measures import agreement, opening, played_live, whole_and_live
from ripieno.models.harmony.triads import ABSOLUTE, RELATIVE
from ripieno.music import Key, load_corpus
from ripieno.music.files.read import read_many


class Flat:
    """The control: an IOHMM over 12 keys and 24 triads, counted from lead sheets, with the beat's stress as input."""

    LEAK = 0.001  # between keys
    INNER = 0.7  # the power of the notes inside a beat
    STICKY = (1, 1.5, 4)  # live, for the sounding chord, by stress

    def __init__(self, tunes):
        moves = np.full((3, 24, 24), 0.02)
        notes = np.zeros((7, 24, 12))  # struck or held by stress, or inside the beat
        for tune in tunes:
            before = None
            for beat, chord, key in zip(tune.beats, tune.chords, tune.keys):
                tonic = (key.tonic - 7 * key.mode.fifths) % 12  # a minor key counts as its relative major
                now = None if chord is None else RELATIVE[tonic, triad_of(chord) - 12 * (triad_of(chord) >= 24)]
                if now is not None:
                    if before is not None:
                        moves[self.stress(beat), before, now] += 1
                    for kind, pitch in self.notes(beat):
                        notes[kind, now, (pitch - tonic) % 12] += 1
                before = now
        self.moves = moves / moves.sum(axis=2, keepdims=True)
        self.start = moves.sum(axis=(0, 1)) / moves.sum()
        above_root = np.array([np.roll(notes[:, chord], -chord, axis=1) for chord in range(24)])
        shared = above_root.reshape(2, 12, 7, 12).sum(axis=1) + 0.5
        shared /= shared.sum(axis=2, keepdims=True)
        notes += 20 * np.stack([np.roll(shared[chord // 12], chord, axis=1) for chord in range(24)], axis=1)
        self.emission = notes / notes.sum(axis=2, keepdims=True)

    @staticmethod
    def stress(beat):
        return STRESS[position_of(beat.metre, beat.beat)]

    def notes(self, beat):
        held = [] if beat.held is None else [(3 + self.stress(beat), beat.held)]
        return held + [(6 if tone.offset else self.stress(beat), tone.pitch) for tone in beat.tones]

    def fit(self, beat, inner):
        """(keys, triads)"""
        found = np.ones((12, 24))
        for kind, pitch in self.notes(beat):
            found *= self.emission[kind][:, (pitch - np.arange(12)) % 12].T ** (inner if kind == 6 else 1)
        return found

    def leaked(self, belief):
        return (1 - self.LEAK) * belief + self.LEAK * belief.mean(axis=0)

    def play(self, beats):
        """The chords with hindsight, and live."""

        def triads(belief):
            return np.bincount(ABSOLUTE[:, :24].ravel(), belief.ravel())

        beliefs = []
        live = []
        for beat in beats:
            belief = self.leaked(beliefs[-1]) @ self.moves[self.stress(beat)] if beliefs else self.start
            chances = triads(belief * self.fit(beat, 0))
            chances[live[-1:]] *= self.STICKY[self.stress(beat)]
            live.append(chances.argmax())
            belief = belief * self.fit(beat, self.INNER)
            beliefs.append(belief / belief.sum())
        message = np.ones((12, 24))
        whole = []
        for beat, belief in zip(reversed(beats), reversed(beliefs)):
            whole.append(triads(belief * message).argmax())
            message = self.leaked((message * self.fit(beat, self.INNER)) @ self.moves[self.stress(beat)].T)
            message /= message.sum()
        return [TRIADS[n] for n in reversed(whole)], [TRIADS[n] for n in live]

    def measure(self, tunes):
        return [agreement(tunes, played) for played in zip(*(self.play(tune.beats) for tune in tunes))]


def only(layer, kept):
    """The layer, with every beat all but impossible in the other contexts."""
    weights = layer.place_weights.copy()
    weights[RHYTHM:EARLY_RHYTHM, [not kept(*context) for context in CONTEXTS]] = -30
    return replace(layer, place_weights=weights)


def placeless(layer):
    def level(array, places):
        return np.broadcast_to((array * places).sum(axis=2, keepdims=True), array.shape).astype(np.float32)

    share = IS_PLACE / STRAIN[:, None]
    moves = {name: level(getattr(layer, name), share[:, None, :, None]) for name in ("arrives", "stays")}
    return replace(layer, place_weights=level(layer.place_weights, share), **moves)


def halves(folder):
    scores = [score for score in read_many([folder])[0] if any(opening(score).chords)]
    return [[s for s in scores if half_of(s) == half] for half in (0, 1)]


def cells(*measured):
    found = []
    for whole, live in measured:
        found += [f"{whole.percent:.1f} / {live.percent:.1f}", f"{whole.changes:.2f} / {live.changes:.2f}"]
    return found


def controls(layer, training, sets):
    yield ["Flat IOHMM, counted from `lead-sheets/train`", *cells(*map(Flat(map(tune_of, training)).measure, sets))]
    plain = only(placeless(layer), lambda idiom, mode: idiom == "song" and not Key(0, mode).modal)
    for name, variant, remembers in [
        ("Shipped layer", layer, True),
        ("No idioms: all are songs", only(layer, lambda idiom, _: idiom == "song"), True),
        ("No modes but major and minor", only(layer, lambda _, mode: not Key(0, mode).modal), True),
        ("No place in the strain", placeless(layer), True),
        ("No strain memory", layer, False),
        ("None of the four", plain, False),
    ]:
        yield [name, *cells(*(whole_and_live(variant, tunes, remembers=remembers) for tunes in sets))]


def conduct(layer, name, scores):
    """Under complete tunes: the last chord, the key, and whether it takes them for hymns."""
    player = ChordFilter(layer)
    rows = []
    key_changes = bars = 0
    for tune in map(tune_of, scores):
        whole = smooth(layer, tune.beats)
        live = played_live(player, tune.beats)
        last = last_note(tune.beats)[0]
        tonic = tune.keys[last].tonic + 12 * tune.keys[last].minor
        bar_lines = [n for n, beat in enumerate(tune.beats) if beat.beat == 0]
        if len(bar_lines) > 4:
            key_changes += sum(a.key != b.key for a, b in pairwise(live[bar_lines[4] :]))
            bars += len(bar_lines) - 4
        rows.append(
            [
                *(triad_of(made[last].chord) == tonic for made in (whole, live)),
                *(np.mean([a.key.tonal == b.tonal for a, b in zip(made, tune.keys)]) for made in (whole, live)),
                *(np.mean([choice.hymn for choice in made]) for made in (whole, live)),
                live[bar_lines[:3][-1]].hymn,
            ]
        )
    found = [f"{100 * share:.0f}" for share in np.mean(rows, axis=0)]
    pairs = [" / ".join(found[n : n + 2]) for n in (0, 2, 4)]
    return [name, len(scores), pairs[0], pairs[1], f"{16 * key_changes / bars:.2f}", pairs[2], found[6]]


def timings(layer, scores):
    beats = [beat for score in scores for beat in tune_of(score).beats][:10_000]
    player = ChordFilter(layer)
    spent = {"`hear`, then `choose`": [], "`choose` after `prepare`": [], "`plan`": []}
    chord = None
    for before, beat in pairwise(beats[:3000]):
        begun = beat._replace(tones=beat.tones[:1])
        marks = [time.perf_counter()]
        player.hear(before, chord)
        player.choose(begun, chord)
        marks.append(time.perf_counter())
        chord = player.choose(begun, chord).chord
        marks.append(time.perf_counter())
        player.plan(chord)
        marks.append(time.perf_counter())
        for times, seconds in zip(spent.values(), np.diff(marks)):
            times.append(1000 * seconds)
    table(["ms", "median", "99th percentile"], [[n, *np.percentile(t, [50, 99]).tolist()] for n, t in spent.items()])
    start = time.perf_counter()
    smooth(layer, beats)
    seconds = time.perf_counter() - start
    tracemalloc.start()
    smooth(layer, beats)
    print(f"\n`smooth` of {len(beats)} beats: {seconds:.1f} s, and {tracemalloc.get_traced_memory()[1] >> 20} MB")


def main():
    args = arguments(__doc__, half=1, parts="control,learn,conduct,time")
    threadpool_limits(1)
    layer = shipped_layer()
    parts = args.parts.split(",")
    dances = load_corpus("ryans")[::8]
    whole_tunes = {"held-out chorales": chorales()[1], "Ryan's, every eighth": dances}
    if args.data:
        folk, songs = (halves(args.data / "lead-sheets" / name) for name in ("folk", "songs"))
        whole_tunes |= {"`hymns`": hymns(args.data), "`folk`": folk[args.half]}
        sets = [[opening(score) for score in scores[args.half]] for scores in (folk, songs)]
        if "control" in parts:
            header = ["Whole / live", f"{len(sets[0])} folk tunes %", "changes", f"{len(sets[1])} songs %", "changes"]
            table(header, controls(layer, read_many([args.data / "lead-sheets" / "train"])[0], sets))
        if "learn" in parts:
            others = folk[1 - args.half]
            start = time.perf_counter()
            learnt = learn(others, layer)
            rows = [
                [f"The layer, in {time.perf_counter() - start:.0f} s", *cells(whole_and_live(learnt, sets[0]))],
                ["Flat IOHMM", *cells(Flat(map(tune_of, others)).measure(sets[0]))],
            ]
            table([f"Learnt from the other {len(others)} folk tunes", "whole / live %", "changes"], rows)
    if "conduct" in parts:
        header = ["Whole / live", "tunes", "ends on the tonic %", "right key %", "changes of key in 16 bars, live"]
        header += ["beats as a hymn %", "a hymn after two bars, live %"]
        table(header, (conduct(layer, name, scores) for name, scores in whole_tunes.items()))
    if "time" in parts:
        timings(layer, dances)


if __name__ == "__main__":
    main()
