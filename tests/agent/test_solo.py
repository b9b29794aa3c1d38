from functools import cache
from itertools import islice

import numpy as np
import pytest
from rigs import Take, bach, playing

from ripieno.agent import Do, Harmony, Restyle, Set, generate
from ripieno.agent.parameters import DEFAULTS
from ripieno.models import load_network, load_style
from ripieno.models.network import network_names
from ripieno.models.voices.training_set import TrainingSet
from ripieno.music import Chord, Grid, Key, four_part


@cache
def series(*settings):
    return generate(bach(), **{"seed": 3} | dict(settings)), []


def pieces(count, **settings):
    """Tests that ask for the same settings share the pieces."""
    coming, made = series(*(each for each in settings.items() if each not in DEFAULTS.items()))
    made += islice(coming, max(count - len(made), 0))
    return made[:count]


def measured(scores):
    return four_part([Grid.of(score) for score in scores])


def test_generated_pieces_measure_like_chorales():
    found = measured(pieces(25))
    assert 87 <= found["chords"] <= 95 and 20 <= found["motion"] <= 31
    assert found["parallels"] <= 0.5 and found["crossings"] <= 3
    assert found["cadences"] >= 90 and found["variety"] >= 11


def test_pieces_repeat_phrases_go_abroad_and_come_home():
    scores, returning, abroad = pieces(12), 0, 0
    for score in scores:
        grid = Grid.of(score)
        ends = [int(4 * at) - grid.first for at in score.phrase_ends]
        tunes = [tuple(grid.pitch[a : a + 12, 0]) for a in [0, *ends[:-1]]]
        returning += len(set(tunes)) < len(tunes)
        roots = [Chord.of(grid.pitch[end - 1]).root for end in ends]
        abroad += len(set(roots)) > 1
        assert roots[-1] == score.key.tonic
    assert returning >= 7 and abroad == 12
    assert all(abs(a.key.sharps - b.key.sharps) <= 1 and a.key != b.key for a, b in zip(scores, scores[1:]))


@pytest.mark.parametrize("settings", [{}, {"novelty": 0.6}, {"novelty": 1}, {"mode": "duet"}, {"network": "S-B"}])
def test_the_same_seed_and_events_give_the_same_music_prepared_or_not(settings):
    events = [*playing(start=5), Set(3.1, "density", 0.7)]
    first = Take(events, 25, **settings)
    assert first == Take(events, 25, prepare=True, **settings)
    assert first != Take(events, 25, seed=2, **settings)


@pytest.mark.parametrize("metre", ["4/4", "3/4", "2/4", "6/8", "5/4", "7/8"])
def test_beats_are_even_and_count_through_each_bar(metre):
    take = Take(until=60, metre=metre, tempo=150)
    beats, pulse = take.beats(), take.agent.status
    np.testing.assert_allclose(np.diff([b.time for b in beats]), 0.1 * pulse.metre.beat, atol=1e-9)
    assert all(b.beat == a.beat % pulse.metre.beats + 1 for a, b in zip(beats, beats[1:]))
    assert any(final for _, _, final in take.said("phrase")) and take.struck(55)


@pytest.mark.parametrize("name", network_names())
def test_every_network_plays_alone_and_under_notes_it_has_never_seen(name):
    strange = [(pitch, 1) for pitch in (61, 127, 0, 66, 70, 63, 90, 61)]
    take = Take(playing(strange, 8), 30, network=name)
    assert {n.voice for n in take.struck(0, 8)} == set(load_network(name).voices)
    assert take.struck(8.5, 12.5) and not any(n.voice == 0 for n in take.struck(8, 12.5))
    assert take.struck(25)
    take.sounding()


def test_a_phrase_swells_and_ends_with_a_breath():
    take = Take(until=40)
    for time, *_ in take.said("phrase")[:3]:
        assert take.sounding(time) and not take.sounding(time + 0.15)
    first = [n.velocity for n in take.struck(0, take.said("phrase")[0][0]) if n.voice == 0]
    assert max(first) > max(first[0], first[-1])


def test_steering_takes_effect_within_a_beat():
    beat = 0.75
    assert 1 not in Take([Set(3.1, "alto_mute", True)], 9).sounding(3.1 + beat)
    ranged = Take([Set(3.1, "bass_low", 52), Set(3.1, "soprano_high", 72)], 30)
    assert all(n.pitch >= 52 if n.voice == 3 else n.pitch <= 72 for n in ranged.struck(3.1) if n.voice in (0, 3))
    assert ranged.sounding(3.1 + beat)[3] >= 52
    rekeyed = Take([Set(3.1, "key", "F#")], 9, key="C")
    assert {p % 12 for p in rekeyed.sounding(3.1 + beat).values()} <= set(Key.parse("F#").scale)
    soft = Take([Set(3.1, "dynamics", 0.1)], 6)
    assert max(n.velocity for n in soft.struck(3.1)) < min(n.velocity for n in soft.struck(0, 3.1))
    still = Take([Set(3.1, "density", 0.0)], 30)
    assert np.mean([n.position % 4 != 0 for n in still.struck(3.1) if n.voice]) < 0.02


def test_density_and_temperature_do_what_they_say():
    sparse, busy = (measured(pieces(2, density=d))["motion"] for d in (0.2, 0.8))
    assert sparse < 15 and busy > 35
    cold, hot = (TrainingSet.of(pieces(2, temperature=t)).nats(bach().voices)[0].sum() for t in (0.4, 1.8))
    assert hot > 1.3 * cold


def test_novelty_raises_surprise_and_keeps_chords():
    runs = [pieces(5, novelty=novelty) for novelty in (0, 0.5, 1)]
    surprise = [loss.sum() / steps.sum() for loss, steps in (TrainingSet.of(run).nats(bach().voices) for run in runs)]
    assert surprise == sorted(surprise) and measured(runs[1])["chords"] >= 80


def test_cadence_now_closes_at_home_within_two_bars():
    take = Take([Do(3.3, "cadence")], 12, key="G")
    time, _, final = next(p for p in take.said("phrase") if p[0] > 3.3)
    assert final and time < 3.3 + 8 * 0.75
    assert take.sounding(time)[3] % 12 == 7 and Chord.of(take.sounding(time).values()).name(Key(7)) == "G"


def test_it_plays_over_given_chords():
    names = ["Ab", "F#m7", "C/E", "B7"]
    take = Take([Harmony(2.9 + 3 * n, Chord.parse(name)) for n, name in enumerate(names)], 15)
    for beat in take.beats(3, 15):
        wanted, heard = (Chord.parse(names[int(beat.time // 3) - 1]), Chord.of(take.sounding(beat.time).values()))
        assert heard.mask & ~wanted.mask == 0 and heard.bass == wanted.bass


def test_style_and_metre_change_at_a_phrase_end_with_no_gap_in_the_beats():
    take = Take([Restyle(1, load_style("ryans"), load_network("ensemble")), Set(1, "metre", "3/4")], 30)
    end, _, final = take.said("phrase")[0]
    assert final and take.struck(0, end) == Take(until=30).struck(0, end)
    assert take.agent.status.style.melody and max(b.beat for b in take.beats(end)) == 3
    np.testing.assert_allclose(np.diff([b.time for b in take.beats()]), 0.75)


def test_swing_delays_only_off_beats_and_pause_parts_the_pieces():
    times = {round(n.time / 0.75 % 1, 3) for n in Take(until=20, swing=2 / 3).struck()}
    assert {0, 0.667} <= times and 0.5 not in times
    take = Take(until=80, tempo=200, pause=12)
    end = next(time for time, _, final in take.said("phrase") if final)
    assert not take.struck(end + 0.01, end + 12) and take.struck(end + 12, end + 15)
