from itertools import cycle, islice

import numpy as np
import pytest
from rigs import TUNE, Take, bach, playing, tune

from ripieno.agent import Harmony, Set, generate, harmonize
from ripieno.models import load_network
from ripieno.models.evaluation import layer_bits
from ripieno.models.thesis.band import ThesisBand
from ripieno.music import Chord, Grid, Key

NETWORKS = ["B-S", "S-B", "B-S-A-T", "B-S-A-S-T", "BS-AT"]
CHORDS = [Chord.parse(name) for name in ("Ab", "F#m7", "C/E", "B7", "Dm")]


def foreign(notes):
    return np.mean([note.pitch % 12 not in Key().scale for note in notes])


def is_heard(chord, pitches):
    """Its notes only, over its own bass; and in four parts, those that matter most."""
    classes = {pitch % 12 for pitch in pitches}
    is_whole = len(pitches) < 4 or classes >= set(chord.by_importance[:3])
    return all(map(chord.has, pitches)) and min(pitches) % 12 == chord.bass and is_whole


@pytest.mark.parametrize("name", ["S-B", "BS-AT"])
def test_temperature_goes_from_plain_to_wayward(name):
    network = load_network(name)
    runs = (list(islice(generate(bach(), network, seed=1, key="C", temperature=t), 3)) for t in (0.4, 1, 1.8))
    cold, usual, hot = (sum(each.bits for each in layer_bits(bach().layers, network, run).values()) for run in runs)
    assert 1.1 * cold < usual < hot / 1.1


def test_temperature_is_heeded_under_a_player():
    events = playing(TUNE * 3)
    takes = (Take(events, 28, network="B-S-A-T", mode="accompany", temperature=t, key="C") for t in (0.2, 2))
    cold, hot = (foreign(take.struck()) for take in takes)
    assert cold < hot / 2


@pytest.mark.parametrize("name", ["B-S-passing", "BS-AT"])
def test_a_change_of_temperature_is_heard_within_the_piece_prepared_or_not(name):
    settings = {"network": name, "key": "C", "temperature": 0.2}
    steady = Take(until=25, **settings)
    events = [Set(3.1, "temperature", 2)]
    turned = Take(events, 25, **settings)
    assert turned.struck(0, 3.1) == steady.struck(0, 3.1) and turned.said("phrase") == steady.said("phrase")
    assert foreign(turned.struck(3.1)) > foreign(steady.struck(3.1)) + 0.05
    assert turned == Take(events, 25, prepare=True, **settings)


def test_the_rest_of_a_piece_is_not_drawn_for_each_move_of_a_fader(monkeypatch):
    draws = []
    compose = ThesisBand._compose
    monkeypatch.setattr(ThesisBand, "_compose", lambda *given: draws.append(given[2].temperature) or compose(*given))
    take = Take(until=2, network="S-B")
    for n in range(1, 51):
        take.agent.run_until(2 + n / 20)
        take.agent.hear(Set(2 + n / 20, "temperature", 1 + n / 100))
        take.agent.prepare()
    take.agent.run_until(7)
    assert draws == [1, 1.5]


@pytest.mark.parametrize(("name", "temperature"), list(zip([*NETWORKS, "B-S-unsmoothed"], cycle([0.2, 2]))))
def test_a_chord_message_is_heard_on_every_beat(name, temperature):
    events = [Harmony(2.9 + 3 * n, chord) for n, chord in enumerate(CHORDS)]
    take = Take(events, 18, network=name, temperature=temperature)
    beats = take.beats(3, 18)
    assert len(beats) == 20
    assert all(is_heard(CHORDS[int(b.time // 3) - 1], list(take.sounding(b.time).values())) for b in beats)


@pytest.mark.parametrize("name", ["S-B", "B-S-A-T", "BS-AT", "B-S-passing"])
@pytest.mark.parametrize("live", [False, True])
def test_chords_under_a_melody_come_at_once_even_off_the_beat(name, live):
    times = (0, 2, 3.5, 6, 8.5)
    melody = tune(notes=[(72, 2), (73, 1.5), (72, 2.5), (71, 2.5), (74, 3.5)])
    done = harmonize(melody, bach(), load_network(name), chords=list(zip(times, CHORDS)), live=live, seed=1)
    pitch = Grid.of(done).pitch
    assert all(is_heard(chord, [p for p in pitch[int(4 * at)] if p > 0]) for at, chord in zip(times, CHORDS))
