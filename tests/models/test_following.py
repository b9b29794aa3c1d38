"""The score follower, the beam that it runs on, and its forecast of a player's timing."""

import math

import numpy as np
import pytest
from players import performed, rubato, with_faults
from song_rigs import AIR, full_score, song_of, steady, sung

from ripieno.agent import prepare_song
from ripieno.models.following import Follower, Gap, Habits, Kind, Tempo
from ripieno.models.hmm.beam import Beam
from ripieno.models.hmm.hhmm import HHMM

PIANO = """V:1
c B c [ce] | [Ae]2 c A | A/B/ c f e | [Bd]3 G | B d g e | c A e c | d f B d | [Gc]4 |]
V:2 clef=bass
C,/G,/E/G,/ [C,G,]2 | A,,/E,/A,/E,/ [A,C]2 | F,, [F,A,] [F,A,] C, | G,, D, G, F, |
E, [G,B,] E, [G,B,] | A,, [E,A,] A,, [E,A,] | D, A, G,, G, | [C,E,]4 |]"""


def follow(text, notes):
    follower = Follower(song_of(text).course(), 0.6)
    return [follower.hear(note.time, note.pitch) for note in notes]


def share_placed(text, notes):
    pairs = zip(notes, follow(text, notes))
    return np.mean([place.position == note.position for note, place in pairs if note.position is not None])


def filtered(model, outputs, width):
    start, transition, emission = (table[0] for table in model.chain)
    beam = Beam(width, 0.0)
    entering = [(chance, state, None) for state, chance in enumerate(start * emission[:, outputs[0]])]
    score = math.log(beam.step(lambda state, carried: (), entering))
    for output in outputs[1:]:
        chances = transition * emission[:, output]
        score += math.log(beam.step(lambda at, _, rows=chances: ((c, to, None) for to, c in enumerate(rows[at]))))
    return score, beam


@pytest.mark.parametrize("seed", range(3))
def test_a_beam_with_room_for_every_state_is_the_cores_forward_pass(seed):
    model = HHMM.random([[2, 3], 3], 4, seed=seed)
    outputs = model.sample(30, seed=seed)
    exact = model.score([outputs])
    assert filtered(model, outputs, 99)[0] == pytest.approx(exact)
    pruned, beam = filtered(model, outputs, 3)
    assert pruned < exact
    assert len(beam.paths) == 3


def test_an_output_that_no_state_can_give_leaves_the_beam_as_it_was():
    beam = Beam(4, 0.0)
    beam.step(lambda *_: (), [(0.3, "a", 1), (0.1, "b", 2), (0.2, "b", 3)])
    assert beam.step(lambda *_: ()) == 0
    assert sorted((state, carried) for _, state, carried in beam.paths) == [("a", 1), ("b", 3)]


@pytest.mark.parametrize("shift", [0, -12, 5])
@pytest.mark.parametrize("hands", [1, 2])
def test_every_note_of_a_piano_part_is_placed_in_any_order_within_its_chord(hands, shift):
    rng = np.random.default_rng(hands)
    full = full_score(PIANO)
    notes = performed(full.notes if hands == 2 else full.score.melody, rubato(32, 80, rng), rng, 0.01, shift)
    places = follow(PIANO, notes)
    assert [place.position for place in places] == [note.position for note in notes]
    assert (places[-1].track, places[-1].shift) == (hands - 1, shift)


def test_a_written_grace_note_is_not_the_note_that_it_leads_to():
    follower = Follower(prepare_song(full_score()._replace(graces=((5.0, 76),))).course(), 0.6)
    places = [follower.hear(*note) for note in [(0, 67), (0.6, 72), (1.12, 76), (1.22, 71)]]
    assert [place[:2] for place in places[2:]] == [(Kind.GRACE, 5), (Kind.ONSET, 5)]


def test_it_keeps_its_place_through_wrong_missing_and_added_notes():
    rng = np.random.default_rng(0)
    takes = [with_faults(sung(clock=rubato(48, 100, rng), rng=rng), rng) for _ in range(20)]
    assert np.mean([share_placed(AIR, notes) for notes in takes]) > 0.95


def test_it_finds_the_tempo_of_a_player_who_ignores_the_written_one():
    assert follow(AIR, sung(clock=steady(1.1)))[8].period == pytest.approx(1.1, rel=0.05)


def errors(times):
    """Of the forecast of each crotchet, and of carrying on at the last one's tempo."""
    tempo = Tempo(times[0], 0.6, 0.3)
    found = []
    for time in times[1:]:
        found.append(tempo.time_of(1) - time)
        tempo.move(1)
        tempo.hear(time)
    return np.abs(found[8:]).mean(), np.abs(np.diff(times, 2)[7:]).mean()


@pytest.mark.parametrize(("depth", "share"), [(0, 0.75), (0.15, 0.95)])
def test_the_forecast_of_a_beat_is_nearer_than_the_last_tempos(depth, share):
    rng = np.random.default_rng(1)
    clock = rubato(200, 90, rng, depth)
    ours, plain = errors([clock(n) + rng.normal(0, 0.02) for n in range(200)])
    assert ours < share * plain


def test_a_passage_that_was_broadened_is_expected_to_be_so_again():
    habits = Habits()
    broadened = Gap("cadence", "crotchet", 0.5)
    for _ in range(3):
        habits.learn(broadened, 0.7)
    assert 1.2 < habits.stretch(broadened, 1.0) < 1.4
    assert habits.stretch(Gap("opening", "quaver", 0.5), 1.0) == 1
