"""Alone under `auto`: arcs, their sections, and themes."""

from functools import cache
from itertools import islice, pairwise

import numpy as np
from listening_in import notes_of, said, shape
from rigs import Take, bach

from ripieno.agent import Agent, Do, Harmony, Set, generate
from ripieno.agent.texture.curiosity import Curious
from ripieno.models.arcs import OPENS_ARC, SECTIONS, arc_model
from ripieno.music import Chord

MINUTES = 12


@cache
def alone():
    return Take(until=60 * MINUTES)


def test_it_sounds_at_once_and_goes_somewhere():
    take = alone()
    found = shape(take, 60 * MINUTES)
    assert take.struck()[0].time == 0 and len(take.sounding(0)) == 4
    assert found["one to three voices %"] > 30 and found["textures"] >= 4
    assert found["loudest less softest minute"] > 20 and found["busiest over quietest twentieth"] > 2
    notes = notes_of(take, 60 * MINUTES)
    silences = [b.start - end for b, end in zip(notes[1:], np.maximum.accumulate([note.end for note in notes]))]
    assert 3 < max(silences) < 11
    assert any(len(key) > 3 for _, key in said(take, "key")), "no mode was heard"


def test_a_theme_comes_back_after_other_pieces():
    ends = [0, *(time for time, _, is_last in alone().said("phrase") if is_last)]
    tunes = [
        tuple(note.pitch for note in alone().struck(a + 0.01, b + 0.01) if note.voice == 0) for a, b in pairwise(ends)
    ]
    assert any(len(tune) > 15 and tune in tunes[: n - 1] for n, tune in enumerate(tunes[2:], 2))


def test_boredom_shortens_arcs_and_never_skips_a_theme():
    def arcs(bored):
        states = arc_model().sample([bored] * 3000, seed=1).tolist()
        starts = [n for n, (a, b) in enumerate(pairwise(states), 1) if OPENS_ARC[b] and a != b]
        return [states[a:b] for a, b in pairwise(starts)]

    assert np.mean([len(arc) for arc in arcs(1)]) < 0.85 * np.mean([len(arc) for arc in arcs(0)])
    for arc in arcs(1):
        assert [SECTIONS[n].device for n in arc if SECTIONS[n].device in ("theme", "return")] == ["theme", "return"]


def test_the_top_layer_is_bored_by_a_loop_and_not_by_a_new_tune():
    tunes = [
        [note.pitch for note in score.melody] for score in islice(generate(bach(), texture="oompah", tempo=120), 7)
    ]
    curious = Curious("feedforward")
    bored = []
    for tune in [*tunes[:3], tunes[3][:4] * 15, tunes[4], tunes[5][:4] * 15, tunes[6]]:
        for pitch in tune:
            curious.hear(pitch, 0)
            curious.rewards()
        bored.append(curious.end_piece())
    assert bored[3:] == [True, False, True, False]


def test_a_key_and_ranges_that_are_set_hold_through_every_section():
    take = Take(until=240, key="F", tempo=200, soprano_high=76, bass_low=40, seed=3)
    assert {key for _, key in said(take, "key")} == {"F"} and len(said(take, "texture")) > 4
    assert all(40 <= note.pitch <= 76 for note in take.struck())


def test_a_chord_that_is_given_during_a_returning_theme_is_obeyed():
    agent = Agent(bach(), tempo=240, seed=1)
    agent.hear(Do(0, "start"))
    while not (agent.soloist.playing and agent.soloist.piece.score.voices):
        agent.advance(agent.due())
    time = agent.due()
    agent.hear(Harmony(time, chord := Chord.parse("Db")))
    notes = [note for note in agent.run_until(time + 4) if getattr(note, "velocity", 0) and note.time > time + 0.5]
    assert notes and np.mean([chord.has(note.pitch) for note in notes]) > 0.7


def test_a_change_of_key_does_not_move_the_form_on():
    take = Take([Set(1, "key", "F#"), Set(3, "key", "Eb")], 8)
    assert said(take, "texture") == [(0, "chorale")] and len(take.sounding(7)) == 4
