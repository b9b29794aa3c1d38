"""An uncounted player's metre, bar line and swing. The tunes were made for these tests."""

from typing import NamedTuple

import numpy as np
import pytest
from rigs import Take, bach, tune

from ripieno.agent import Agent, Do, Played, Set
from ripieno.models.metre.model import SIZE
from ripieno.models.metre.performances import Repertoire, draw, tune_of
from ripieno.models.metre.training import batch_of, loss_and_gradient
from ripieno.models.recurrent import Recurrent
from ripieno.music import Metre
from ripieno.music.analysis.swing import swing_of

PITCHES = dict(zip("DEFGABcdefgab", (62, 64, 66, 67, 69, 71, 73, 74, 76, 78, 79, 81, 83)))


class Tune(NamedTuple):
    """Letters in D major, each a quaver or followed by its number of quavers."""

    text: str
    metre: str
    tempo: float
    upbeat: float = 0  # crotchets

    @property
    def notes(self):
        letters = self.text.replace(" ", "")
        pairs = zip(letters, letters[1:] + " ")
        return [(PITCHES[note], int(then) / 2 if then.isdigit() else 0.5) for note, then in pairs if note in PITCHES]

    def bar_line(self, number, start=1.0):
        """The time at which so many full bars have been played."""
        return start + (self.upbeat + number * Metre.parse(self.metre).crotchets) * 60 / self.tempo

    def played(self, swing=0.0, start=1.0, seed=0):
        """With 10 ms of jitter."""
        rng = np.random.default_rng(seed)
        events = []
        for note in tune(0, 0, self.notes).melody:
            late = swing / 4 * ((note.start - self.upbeat) % 1 == 0.5)
            on = start + (note.start + late) * 60 / self.tempo + rng.normal(0, 0.01)
            events += [Played(on, note.pitch, 80), Played(on + 0.3 * note.duration * 60 / self.tempo, note.pitch, 0)]
        return events

    def take(self, swing=0.0, before=(), bars=8, **settings):
        settings = {"mode": "accompany", "texture": "pad"} | settings
        until = self.bar_line(bars) - 0.1
        return Take([event for event in (*before, *self.played(swing)) if event.time < until], until, **settings)


JIG = Tune("A dcd AFA BGB AFD dcd fed ecA A2A dcd AFA BGB AFA Bcd edc d3 d2", "6/8", 172, 0.5)
REEL = Tune("FG A2FA dAFA B2GB dBGB A2FA dAFA GFEF E2FG A2FA dAFA B2GB dBGB Adfd egec d2f2 d2", "4/4", 208, 1)
WALTZ = Tune("A2 d4f2 a3gf2 g4e2 c4A2 d3ef2 B4e2 d4c2 d4", "3/4", 150, 1)
HORNPIPE = Tune("AG FAdf afdf gfed cdeA FAdf afdf e2a2 a2AG FAdf afdf gfed cdef gbag fedc d2f2 d2", "4/4", 160, 1)
HYMN = Tune("D2 D2F2A2A2 B2B2A2F2 G2F2E2E2 D6A2 B2c2d2A2 G2F2E2A2 F2G2E2E2 D6", "4/4", 90, 1)
MARCH = [(72, 0.75), (72, 0.25), (76, 1), (79, 1), (76, 1), (77, 1), (74, 0.75), (71, 0.25), (72, 2)] * 4


def assert_bars(take, played, since=4):
    """From so many bars on, it counts the tune's own beats."""
    metre = Metre.parse(played.metre)
    beats = take.beats(played.bar_line(since) - 0.1, played.bar_line(7) - 0.1)
    assert [(beat.metre, beat.beat) for beat in beats] == [(metre, n + 1) for n in range(metre.beats)] * (7 - since)
    due = np.linspace(played.bar_line(since), played.bar_line(7), len(beats), endpoint=False)
    assert [beat.time for beat in beats] == pytest.approx(due, abs=0.07)


@pytest.mark.parametrize("played", [JIG, REEL, WALTZ, HYMN], ids=["jig", "reel", "waltz", "hymn"])
def test_it_finds_the_metre_and_the_bar_line_after_an_upbeat(played):
    take = played.take()
    assert_bars(take, played)
    assert take.agent.stages.listener.timekeeper.knows_the_beat
    assert take.agent.settings["metre"] == "4/4"


def test_it_knows_a_jig_within_two_bars_but_not_from_its_first_notes():
    assert not JIG.take(bars=0.3).agent.stages.listener.timekeeper.knows_the_beat
    agent = JIG.take(bars=2.3).agent
    assert agent.stages.listener.timekeeper.knows_the_beat and agent.status.metre == Metre(6, 8)


def test_it_follows_from_a_jig_into_a_reel():
    start = JIG.bar_line(8) - 60 / REEL.tempo
    take = Take([*JIG.played(), *REEL.played(start=start)], REEL.bar_line(8, start), mode="accompany", texture="pad")
    metres = [str(beat.metre) for beat in take.beats()]
    assert [after for before, after in zip(metres, metres[1:]) if before != after] == ["6/8", "4/4"]


def test_it_never_knows_the_beat_of_notes_at_random():
    rng = np.random.default_rng(0)
    agent = Agent(bach(), mode="accompany", texture="pad")
    agent.hear(Do(0, "start"))
    for time in np.cumsum(rng.uniform(0.15, 0.8, 40)):
        agent.run_until(time)
        agent.hear(Played(time, int(rng.integers(60, 80)), 80))
        assert not agent.stages.listener.timekeeper.knows_the_beat


@pytest.mark.parametrize(("clock", "knows"), [("internal", True), ("midi", False), ("follow", False)])
def test_the_beat_is_known_from_the_first_note_only_under_a_clock_that_runs(clock, knows):
    assert Take([Played(1, 72, 80)], 1.1, clock=clock).agent.stages.listener.timekeeper.knows_the_beat == knows


@pytest.mark.parametrize("how", [{"metre": "4/4"}, {"before": [Set(0.5, "metre", "4/4")]}], ids=["made", "set"])
def test_a_given_metre_is_obeyed(how):
    assert {beat.metre for beat in JIG.take(**how).beats()} == {Metre(4, 4)}


def test_the_bar_line_of_a_given_metre_is_still_found():
    assert_bars(JIG.take(metre="6/8"), JIG, since=2)


@pytest.mark.parametrize("hint", [{"tempo": 100}, {"metre": "2/4"}])
def test_the_settings_can_make_a_reel_run_in_semiquavers(hint):
    beats = REEL.take(**hint).beats(REEL.bar_line(4) - 0.1, REEL.bar_line(7) - 0.1)
    assert [beat.time for beat in beats] == pytest.approx([REEL.bar_line(4 + n / 2) for n in range(6)], abs=0.07)
    assert [beat.beat % 2 for beat in beats] == [1, 0] * 3


def test_after_a_count_in_neither_the_metre_nor_the_bar_line_moves():
    taps = [Do(1 + 0.4 * n, "tap") for n in range(4)]
    take = Take([*taps, *WALTZ.played(start=2.6)], 11, mode="accompany", texture="pad")
    assert [(str(beat.metre), beat.beat) for beat in take.beats(2.5)][:20] == [("4/4", n % 4 + 1) for n in range(20)]
    assert take.agent.stages.listener.timekeeper.knows_the_beat


def test_a_conductors_bar_line_stays_too():
    agent = Agent(bach(), mode="accompany", texture="pad", tempo=JIG.tempo)
    agent.hear(Do(0, "start"))
    agent.count_in(Metre(6, 8))
    for event in JIG.played(start=0.03):  # whose upbeat is thus on the bar line
        agent.run_until(event.time)
        agent.hear(event)
    assert agent.stages.listener.timekeeper.last_place == 8


def test_taps_after_a_jig_count_in_the_set_metre():
    taps = [Do(11 + 0.6 * n, "tap") for n in range(4)]
    take = Take([*JIG.played(), *taps], 14, mode="accompany", texture="pad")
    assert take.beats(0, 11)[-1].metre == Metre(6, 8)
    assert (take.beats()[-1].metre, take.beats()[-1].tempo) == (Metre(4, 4), pytest.approx(100))


def test_the_metre_goes_back_when_the_tempo_does():
    beats = Take(JIG.played(), 26, mode="accompany", texture="pad").beats(JIG.bar_line(4))
    assert {(str(beat.metre), round(beat.tempo) == 80) for beat in beats} == {("6/8", False), ("4/4", True)}


@pytest.mark.parametrize("swing", [0.4, 2 / 3, 1.0])
@pytest.mark.parametrize("clock", ["follow", "internal"])
def test_it_takes_the_players_swing_and_hears_their_off_beats_as_quavers(clock, swing):
    start = 3 * 60 / HORNPIPE.tempo
    tempo = {"tempo": HORNPIPE.tempo} if clock == "internal" else {}
    events = HORNPIPE.played(swing, start)
    take = Take(events, 0, mode="accompany", texture="pad", clock=clock, **tempo)
    listener = take.agent.stages.listener
    assert listener.pulse.swing == pytest.approx(swing, abs=0.1)
    steps = [step for _, step in listener.phrase][-12:]
    assert np.diff(steps).tolist() == [2] * 9 + [4, 4]


def test_the_ensembles_off_beats_swing_too_until_the_player_has_gone():
    beat = 60 / HORNPIPE.tempo
    take = Take(
        HORNPIPE.played(2 / 3, 3 * beat), 60, clock="internal", tempo=HORNPIPE.tempo, density=0.9, texture="chorale"
    )
    _, piece, *_ = (time for time, _, final in take.said("phrase") if final)

    def off_beats(start, end):
        return [phase for note in take.struck(start, end) if 0.45 < (phase := note.time / beat % 1) < 0.72]

    assert np.median(off_beats(18, piece)) == pytest.approx(2 / 3, abs=0.03)
    assert np.median(off_beats(piece + beat, 60)) == pytest.approx(0.5)


@pytest.mark.parametrize("clock", ["follow", "internal"])
@pytest.mark.parametrize("notes", [HORNPIPE.notes, MARCH], ids=["even", "dotted figures"])
def test_a_straight_player_leaves_swing_at_its_setting(notes, clock):
    rng = np.random.default_rng(1)
    agent = Agent(bach(), mode="accompany", texture="pad", clock=clock, tempo=120, swing=0.1)
    agent.hear(Do(0, "start"))
    for note in tune(0, 4, notes).melody:
        time = note.start / 2 + 0.03 + rng.normal(0, 0.015)  # behind the click, which is no swing
        agent.run_until(time)
        agent.hear(Played(time, note.pitch, 80))
        agent.hear(Played(time, note.pitch, 0))
        assert agent.stages.pulse.swing == 0.1


@pytest.mark.parametrize(("played", "swing"), [(JIG, 0), (HORNPIPE, 2 / 3)], ids=["jig", "hornpipe"])
def test_preparing_never_changes_the_music(played, swing):
    lower = [Played(e.time - 0.01, e.pitch - 4, e.velocity) for e in played.played(swing)]  # each is then corrected
    take = played.take(swing, lower, bars=5)
    assert take == played.take(swing, lower, bars=5, prepare=True)
    assert take.agent.stages.listener.timekeeper.knows_the_beat


@pytest.mark.parametrize(
    ("lengths", "swing"),
    [
        ((0.5, 0.5), 0),
        ((2 / 3, 1 / 3), 2 / 3),
        ((0.62, 0.38), 2 / 3),
        ((0.75, 0.25), 1),
        ((0.75, 0.25, 0.75, 0.25, 1 / 3, 1 / 3, 1 / 3), 1),
        ((0.75, 0.25, 1, 1, 1), 0),
        ((0.68, 0.32, 1), 0),
        ((0.75, 0.25, 0.5, 0.5), 0),
        ((0.75, 0.25, 0.25, 0.75), 0),
        ((0.25,), 0),
        ((1 / 3,), 0),
        ((), 0),
    ],
)
def test_the_swing_of_a_written_melody(lengths, swing):
    assert swing_of(tune(notes=[(72, length) for length in lengths * 8])) == swing


def test_compound_time_has_no_swing():
    assert swing_of(tune(notes=[(72, 0.75), (74, 0.25)] * 12, metre=Metre(6, 8))) == 0


def test_the_metre_models_gradient_is_the_slope_of_its_loss():
    rng = np.random.default_rng(0)
    reel = tune_of(tune(0, 3, REEL.notes))
    batch = batch_of([draw([Repertoire([reel], 0.8, (150, 220))], 12, rng) for _ in range(6)])
    net = Recurrent.random(SIZE, rng)
    _, gradient = loss_and_gradient(net, batch)
    for part in np.array_split(np.arange(len(gradient)), 8):
        nudge = np.zeros_like(gradient)
        nudge[part] = 0.01 * gradient[part] / np.linalg.norm(gradient[part])
        above, below = (loss_and_gradient(Recurrent(SIZE, net.weights + side * nudge), batch)[0] for side in (1, -1))
        assert (above - below) / 2 == pytest.approx(gradient @ nudge, rel=0.02)
