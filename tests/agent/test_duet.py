from collections import Counter
from contextlib import nullcontext
from functools import cache

import numpy as np
import pytest
from partners import chaos, counterpoint, duet_with, heard, pitch_at, played, qualities, random_rewards
from players import events_of
from rigs import TUNE, Take, playing

from ripieno.agent import Harmony, Played
from ripieno.music import Chord, Key

# Runs and long notes by turns, made for these tests, in C.
RUNS = [
    [72, 74, 76, 77, 79, 76, 77, 74, 76, 72, 74, 76, 74],
    [71, 72, 74, 71, 67, 69, 71, 72, 74, 76, 77, 74, 76],
    [79, 77, 76, 79, 77, 76, 74, 72, 69, 72, 77, 76, 74],
    [76, 74, 72, 76, 74, 72, 71, 69, 67, 69, 71, 74, 67],
]
DANCE = [(pitch, 0.5 if n < 12 else 2) for run in RUNS for n, pitch in enumerate(run)]
# Five notes, and then room for another to say them.
FIGURES = [[72, 76, 74, 77, 76], [79, 76, 77, 74, 72], [67, 72, 71, 72, 76], [77, 74, 76, 72, 74]]
SPACED = [(pitch, 0.5 if n < 4 else 6) for figure in FIGURES for n, pitch in enumerate(figure)]
BEAT = 0.5  # seconds


def counted(notes, seed, shift=0, **settings):
    tune = played([(pitch + shift, length) for pitch, length in notes], BEAT, 2, rng=np.random.default_rng(seed))
    line = duet_with(tune, seed=seed, **settings)
    return counterpoint(tune, line, Key(shift % 12).scale, np.arange(2, tune[-1].end, BEAT))


@cache
def under_tunes():
    return qualities(sum((counted(DANCE + TUNE, seed, shift=4 * seed - 5) for seed in range(3)), Counter()))


def test_a_duet_is_one_line_of_its_own():
    events = playing(TUNE * 2, 1)
    take = Take(events, 20, mode="duet")
    line = take.struck()
    assert {n.voice for n in line} == {3} and len({n.pitch for n in line}) > 6
    assert sum(n.time not in {e.time for e in events} for n in line) > 4
    assert [name for _, name in take.said("texture")] == ["chorale"]


def test_it_keeps_to_the_key_and_leaves_room():
    assert under_tunes()["Outside the key %"] <= 8 and 10 <= under_tunes()["Resting %"] <= 40


def test_it_holds_when_the_player_runs_and_moves_when_they_hold():
    assert under_tunes()["Under a long note"] > 1.5 * under_tunes()["Notes a second, under a run"]


def test_it_is_a_singable_line_with_few_clashes_or_parallels():
    found = under_tunes()
    assert found["Clashes %"] <= 4 and found["Parallels %"] <= 2 and found["Mean leap"] < 3.5


@pytest.mark.parametrize(("rewards", "follows"), [(nullcontext, True), (random_rewards, False)])
def test_it_is_the_reward_that_takes_up_motifs_as_played_at_novelty_0_and_turned_at_1(rewards, follows):
    with rewards():
        near, far = (
            sum((counted(SPACED, seed, novelty=novelty, clock="internal", tempo=120) for seed in range(3)), Counter())
            for novelty in (0, 1)
        )
    assert (near["same"] >= 6 and near["same"] > 3 * far["same"] and far["turned"] > 2 * near["turned"]) == follows


def test_it_fits_a_given_chord():
    chord = Chord.parse("Ab")
    tune = played([(72, 1), (75, 1), (80, 2), (75, 1), (72, 1), (68, 2)] * 2, BEAT, 2)
    take = Take([Harmony(1, chord), *events_of(tune)], 10, mode="duet", clock="internal", tempo=120)
    on_beats = [pitch for beat in take.beats(2) if (pitch := pitch_at(heard(take), beat.time + 0.1))]
    assert len(on_beats) > 8 and np.mean([chord.has(pitch) for pitch in on_beats]) >= 0.75


@pytest.mark.parametrize(("given", "shift", "voice"), [("soprano", 0, 3), ("bass", -24, 0)])
def test_it_stays_on_its_own_side_and_ends_on_the_tonic(given, shift, voice):
    tune = played([(pitch + shift, length) for pitch, length in TUNE[:-2]])
    take = Take(events_of(tune), 20, mode="duet", given=given, key="C")
    line = heard(take)
    assert {note.voice for note in take.struck()} == {voice} and line[-1].pitch % 12 == 0 and not take.sounding()
    assert all((note.pitch > theirs) == (voice == 0) for note in line if (theirs := pitch_at(tune, note.time)))


def test_over_a_drone_it_plays_in_phrases():
    line = heard(Take([Played(1, 67, 80)], 40, mode="duet"), 40)
    assert len(line) > 30 and sum(after.time - note.end > 0.5 for note, after in zip(line, line[1:])) >= 2


@pytest.mark.parametrize("seed", range(5))
def test_whatever_happens_no_note_is_left_sounding(seed):
    take = Take(chaos(np.random.default_rng(seed), "duet"), 25, mode="duet", seed=seed)
    assert not take.sounding()
    assert all(0 <= note.pitch <= 127 and 1 <= note.velocity <= 127 for note in take.struck())
