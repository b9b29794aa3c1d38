"""A player who counts in, with no song loaded. The tunes were made for these tests."""

import numpy as np
import pytest
from rigs import TUNE, Take, tune
from singers import RUBATOS, counted_in, syncopation

from ripieno.models.metre.rhythm_training import examples, take_of
from ripieno.music import Metre
from ripieno.music.analysis.rhythm import WIDTH

SCALE = (67, 69, 71, 72, 74, 76, 74, 72, 71, 69, 72)


def line(rhythm, upbeat=0.0):
    """From the quavers in each note."""
    notes = [(SCALE[n % len(SCALE)], float(quavers) / 2) for n, quavers in enumerate(rhythm.replace("|", "").split())]
    return tune(0, upbeat, notes).melody


AIRS = {
    "flowing": ("3/4", line("1 1 | " + "1 1 1 1 1 1 | 3 1 1 1 | 3 1 1 1 | 4 1 1 | " * 3 + "6", 2)),
    "long notes": ("4/4", line("3 1 1 1 1 1 | 8 | 3 1 1 1 1 1 | 6 1 1 | " * 2 + "8")),
    "ornate": ("4/4", line("2 1 1 1.5 .5 1 1 | 3 .5 .5 2 1 1 | 2 1 1 1.5 .5 1 1 | 6 1 1 | " * 2 + "8")),
}
SYNCOPATED = {
    "anticipated": line("2 2 2 1 3 2 2 1 | 3 2 1 4 1 | 2 2 2 3 2 2 2 1 | 2 2 2 2 | " * 2 + "8"),
    "off the beat": line("2 2 2 2 | 1 2 2 2 2 2 2 2 1 | 2 2 4 | " * 2 + "8"),
    "three, three, two": line("3 3 2 | 3 3 2 | 3 4 2 2 2 3 | " * 2 + "8"),
}


def follow(melody, metre, tempo, seed, prepare=False, **manner):
    playing = counted_in(melody, Metre.parse(metre), tempo, np.random.default_rng(seed), **manner)
    take = Take(playing.events, playing.beats[-1] + 1, prepare=prepare, mode="accompany", texture="pad", metre=metre)
    return playing, take


@pytest.mark.parametrize(("seed", "shape"), list(enumerate(RUBATOS, 2)))
@pytest.mark.parametrize("air", AIRS)
def test_a_slow_air_with_deep_rubato_does_not_run_away(air, seed, shape):
    metre, melody = AIRS[air]
    playing, take = follow(melody, metre, 56, seed, rubato=0.2, shape=shape)
    tempos = playing.tempos(take)
    assert tempos.min() > 0.7 * 56 and tempos.max() < 1.3 * 56
    in_place = playing.in_place(take)
    assert in_place.mean() > 0.8 and in_place[-1]  # a beat within a long note is a guess


@pytest.mark.parametrize(("seed", "tempo"), list(enumerate([84, 108, 132])))
@pytest.mark.parametrize("name", SYNCOPATED)
def test_syncopation_leaves_the_bar_line_where_it_was_counted(name, seed, tempo):
    assert syncopation(SYNCOPATED[name], Metre()) > 0.2
    playing, take = follow(SYNCOPATED[name], "4/4", tempo, seed, rubato=0.02)
    assert playing.in_place(take).mean() > 0.95


def test_a_count_holds_through_bars_of_rest():
    phrase = tune(0, 0, TUNE[:7]).melody
    melody = [note._replace(start=note.start + 12 * n) for n in range(3) for note in phrase]
    playing, take = follow(melody, "4/4", 56, 0, rubato=0.15, shape="arch")
    assert take.agent.stages.listener.timekeeper.tempo.is_counted
    assert playing.in_place(take)[-4:].all()


def test_a_beat_does_not_wait_under_a_steady_players_long_notes():
    playing, take = follow(line("2 2 2 2 | 1 1 2 4 | 3 1 2 2 | 8 | " * 2 + "8"), "4/4", 100, 0, jitter=0.01)
    sent = np.array([beat.time for beat in take.beats(playing.beats[8] - 0.1, playing.beats[-1] + 0.1)])
    np.testing.assert_allclose(sent, playing.beats[8:], atol=0.06)


def test_preparing_never_changes_how_long_a_beat_waits():
    metre, melody = AIRS["flowing"]
    plain, prepared = (follow(melody[:12], metre, 72, 0, prepare, rubato=0.2)[1] for prepare in (False, True))
    assert plain == prepared


@pytest.mark.parametrize("seed", range(6))
def test_training_has_an_example_for_each_step_of_a_take(seed):
    rng = np.random.default_rng(seed)
    take = take_of(tune(notes=4 * TUNE), rng)
    features, came = map(np.concatenate, zip(*examples(take, rng)))
    assert features.shape == (take.steps[-1] - take.steps[0], WIDTH) and np.isfinite(features).all()
    assert (take.steps[0] + 1 + np.flatnonzero(came)).tolist() == take.steps[1:].tolist()
