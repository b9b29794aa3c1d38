from contextlib import nullcontext
from itertools import pairwise
from random import Random

import numpy as np
import pytest
from partners import (
    answer_to,
    answers_to,
    chaos,
    distance,
    gaps_of,
    heard,
    legato_of,
    length_of,
    matched,
    played,
    random_rewards,
)
from players import events_of
from rigs import TUNE, Take, playing

from ripieno.agent import Corrected, Do, Played, Swell
from ripieno.agent.answering import devices
from ripieno.agent.answering.answers import Answers
from ripieno.agent.answering.call import read_call
from ripieno.agent.answering.figures import onsets_of
from ripieno.agent.listening.listener import Touch
from ripieno.agent.listening.pulse import Pulse
from ripieno.music import Key, Metre
from ripieno.music.analysis.measures import motifs

OPEN = [(60, 1), (64, 0.5), (65, 0.5), (67, 1), (69, 1), (67, 1), (65, 0.5), (64, 0.5), (62, 2)]  # in C
FREE = list(zip((pitch for pitch, _ in OPEN), (0.9, 0.31, 0.47, 1.43, 0.2, 0.66, 1.1, 0.38, 1.5)))  # in seconds
WHITE = [pitch for pitch in range(48, 96) if pitch % 12 in Key().scale]
CELLS = [(1, 1), (0.5, 0.5, 1), (1.5, 0.5), (1, 0.5, 0.5), (0.5, 0.5, 0.5, 0.5)]
SEEDS = range(20)


def made_up(seed):
    """Two bars of steps and small leaps."""
    rng = Random(seed)
    lengths = [length for cell in rng.choices(CELLS, k=3) for length in cell] + [2]
    degrees = 11 + np.cumsum(rng.choices([-2, -1, 0, 1, 2], [2, 4, 1, 4, 2], k=len(lengths)))
    return [(WHITE[degree], length) for degree, length in zip(degrees, lengths)]


def call_of(notes, start=0.0, key="C"):
    line = played(notes, 0.6, start)
    touches = [Touch(note.time, note.end, note.velocity) for note in line]
    return read_call([note.pitch for note in line], touches, Key.parse(key), Pulse(Metre(), 100, 0), 0)


def reply(notes, novelty, seed, answers=None, **call):
    """From the part that chooses, which is quicker than the whole agent."""
    call = call_of(notes, **call)
    answer = (answers or Answers()).reply(call, novelty, Random(seed))
    return played([(pitch, note.gap / 4) for pitch, note in zip(call.scale.pitches(answer), answer)])


def pitches(line):
    return [note.pitch for note in line]


def test_answer_waits_for_the_phrase_and_varies_it():
    call = [pitch for pitch, _ in TUNE]
    take = Take(playing(start=1), 30, mode="answer")
    assert not take.struck(0, 10.6) and take.struck(10.6, 12.5) and not take.sounding()
    answer = [n.pitch for n in take.struck() if n.voice == 0]
    assert len(answer) == len(call) and motifs(answer, 3) != motifs(call, 3)
    assert shared(call, answer) >= 0.3
    assert [said[1:] for said in take.said("phrase")] == [(1, 1)] and take.said("key")[-1][1] == "C"
    assert take.agent.snapshot().motifs
    take.agent.hear(Do(30, "forget"))
    assert not take.agent.snapshot().motifs


@pytest.mark.parametrize(("rewards", "rises"), [(nullcontext, True), (random_rewards, False)])
def test_it_is_the_reward_that_takes_answers_further_as_novelty_rises(rewards, rises):
    with rewards():
        far = [
            np.mean([distance(played(made_up(seed)), reply(made_up(seed), novelty, seed)) for seed in SEEDS])
            for novelty in (0, 0.33, 0.67, 1)
        ]
    assert all(later > earlier + 0.05 for earlier, later in pairwise(far)) == rises
    assert (far[0] < 0.15 and far[-1] > 0.45) == rises


def test_an_answer_is_matched_to_its_own_call_among_ten():
    found = []
    for seed in range(5):
        calls = [made_up(10 * seed + n) for n in range(10)]
        answers = Answers()
        found += matched([played(call) for call in calls], [reply(call, 0.5, seed, answers) for call in calls])
    assert np.mean(found) >= 0.9


def shared(call, answer):
    return np.mean([motif in motifs(call, 3) for motif in motifs(answer, 3)])


def test_any_call_gets_an_answer_that_is_no_copy():
    rng = Random(0)
    shares = []
    for seed in range(60):
        span = rng.choice([1, 3, 30])
        call = [55 + rng.randrange(span) for _ in range(rng.choice([1, 2, 3, 4, 5, 6, 8, 13, 40]))]
        novelty = seed % 2
        key = str(Key(rng.randrange(12), rng.random() < 0.5))
        answer = pitches(reply([(pitch, 1) for pitch in call], novelty, seed, key=key))
        assert np.diff(answer).tolist() != np.diff(call).tolist()
        shares += [shared(call, answer)] if len(call) >= 4 and not novelty else []
    assert np.mean(shares) >= 0.5


@pytest.mark.parametrize("novelty", [0, 1])
def test_it_matches_loudness_articulation_and_length_and_closes_what_was_open(novelty):
    calls = [played(OPEN, velocity=40, share=0.95), played(OPEN, velocity=110, share=0.4)]
    for call, answer in zip(calls, answers_to(calls, novelty=novelty)):
        assert np.mean([note.velocity for note in answer]) == pytest.approx(call[0].velocity, rel=0.1)
        assert legato_of(answer) == pytest.approx(legato_of(call), abs=0.05)
        assert 0.85 < length_of(answer) / length_of(call) < 1.45
        assert answer[-1].pitch % 12 == 0 and set(pitches(answer)) <= set(WHITE)


def test_the_devices_develop_a_figure_and_keep_its_length():
    call = call_of([(60, 1), (64, 1), (65, 1), (62, 1), (67, 2), (69, 1), (71, 1)])
    figure, other = call.notes[:4], call.notes[4:]
    made = {
        (60, 57, 55, 59): devices.inversion(figure),
        (62, 65, 64, 60): devices.retrograde(figure),
        (60, 64, 65, 62): devices.sequence(other, figure, keeps_rhythm=False),
        (60, 64, 65): devices.sequence(other, figure, keeps_rhythm=True),
        (60, 64, 59, 62): devices.fragment(figure, figure, Random(1), keeps_rhythm=False),
        (60, 62, 64, 65, 64, 62): devices.ornamented(figure, call),
    }
    for wanted, notes in made.items():
        assert tuple(call.scale.pitches(notes)) == wanted and sum(note.gap for note in notes) == 16
    assert onsets_of(devices.dotted(figure, call)) == [0, 6, 8, 12]


@pytest.mark.parametrize(("later", "comes_back"), [(180, True), (20, False)])
def test_a_motif_from_minutes_ago_sometimes_comes_back(later, comes_back):
    old = [(60, 1), (67, 0.5), (62, 0.5), (69, 1), (64, 1), (65, 2)]  # no device makes its leaps out of steps
    steps = [(pitch, 1) for pitch in (72, 71, 69, 67, 69, 71, 72, 74, 76, 74, 72, 71)]
    returns = 0
    for seed in SEEDS:
        answers = Answers()
        reply(old, 0, seed, answers)
        degrees = [WHITE.index(pitch) for pitch in pitches(reply(steps, 0.5, seed, answers, start=later))]
        returns += (4, -3, 4) in motifs(degrees, 3)
    assert 2 <= returns <= 10 if comes_back else not returns


def test_saved_motifs_come_back_too():
    steps = [(pitch, 1) for pitch in (72, 71, 69, 67, 69, 71, 72, 74, 76, 74, 72, 71)]
    found = []
    for seed in SEEDS:
        answers = Answers()
        answers.motifs.extend([(7, -5, 7)] * 100)
        found += motifs([WHITE.index(pitch) for pitch in pitches(reply(steps, 0.5, seed, answers))], 3)
    assert (4, -3, 4) in found


@pytest.mark.parametrize("texture", ["auto", "chorale"])
def test_it_gives_way_at_once_and_answers_the_interruption(texture):
    events = events_of(played(OPEN, share=1))
    first = Take(events, 9, mode="answer", texture=texture).struck()
    assert {note.voice for note in first} == ({0} if texture == "auto" else {0, 1, 2, 3})
    moment = first[0].time + 0.61  # so soon after a note that a reply would be put off
    take = Take([*events, *events_of(played(OPEN[:5], start=moment))], 20, mode="answer", texture=texture)
    assert take.sounding(moment - 0.001) and not take.sounding(moment)
    assert not take.struck(moment, moment + 2.4) and take.struck(moment + 2.4) and not take.sounding()


@pytest.mark.parametrize("clock", ["follow", "internal", "midi"])  # the last of which never comes
def test_a_call_with_no_pulse_keeps_its_own_timing(clock):
    call = played(FREE, 1)
    answer = answer_to(call, clock=clock, key="C")
    assert gaps_of(answer)[:5] == pytest.approx(gaps_of(call)[:5], abs=1e-6)
    assert 0.5 < answer[0].time - call[-1].end < 1.6 and answer[-1].pitch % 12 == 0


def test_a_call_in_time_is_answered_on_the_beat():
    call = played(OPEN, start=2.4, rng=np.random.default_rng(0))
    quavers = np.array([note.time for note in answer_to(call, clock="internal", tempo=100)]) / 0.3
    assert quavers == pytest.approx(quavers.round(), abs=1e-6) and round(quavers[0]) % 4 == 0


def test_a_sung_call_is_answered_as_it_was_meant():
    call = played(FREE, 1)
    events = []
    for n, note in enumerate(call):
        delay = 0.03 + 0.04 * (n % 2)
        wrong = note.pitch + 12 * (n == 2)
        events += [Played(note.time + delay, wrong, 30, delay=delay), Swell(note.time + 0.12, 90)]
        events += [Corrected(note.time + 0.1, wrong, note.pitch)] * (wrong != note.pitch)
        events.append(Played(note.end, note.pitch, 0))
    answer = heard(Take(events, 20, mode="answer"))
    assert pitches(answer)[:5] == pitches(call)[:5] and {note.velocity for note in answer[:5]} == {90}
    assert gaps_of(answer)[:4] == pytest.approx(gaps_of(call)[:4], abs=1e-6)


def test_the_same_seed_gives_the_same_answer_prepared_or_not():
    first, prepared, other = (
        Take(events_of(played(OPEN)), 14, mode="answer", novelty=1, **settings)
        for settings in ({}, {"prepare": True}, {"seed": 2})
    )
    assert first == prepared != other


@pytest.mark.parametrize("seed", range(6))
def test_whatever_happens_no_note_is_left_sounding(seed):
    take = Take(chaos(np.random.default_rng(seed), "answer"), 35, mode="answer", seed=seed)
    assert not take.sounding()
    assert all(0 <= note.pitch <= 127 and 1 <= note.velocity <= 127 for note in take.struck())
