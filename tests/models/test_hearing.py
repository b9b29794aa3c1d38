"""From sound to notes."""

import numpy as np
import pytest
from sounds import f_measure, found_in, listened

from ripieno.models.hearing import Change, Tracker
from ripieno.models.hearing.network import SIZE
from ripieno.models.hearing.training.instruments import played
from ripieno.models.hearing.training.learning import loss_and_gradient
from ripieno.models.hearing.training.lessons import Lesson
from ripieno.models.hearing.training.singers import Manner, sung
from ripieno.models.hearing.training.sound import CONTROL, RATE, Heard, in_a_room, noise, partials, tones
from ripieno.models.hearing.tuning import Tuning
from ripieno.models.recurrent import Recurrent

STEPS = [0, 2, 4, 4, 5, 7, 7, 9, 12, 11, 7, 4, 5, 2, 0]


def line(tonic=60, beat=0.4, steps=STEPS, gap=0.04):
    return [Heard(0.5 + n * beat, tonic + step, 0.5 + (n + 1) * beat - gap) for n, step in enumerate(steps)]


def gliding(pitch):
    """One unbroken tone, with half a second of silence at each end."""
    shape = 0.1 * np.minimum(np.minimum(np.arange(len(pitch)), np.arange(len(pitch))[::-1]) / 25, 1)
    return np.pad(partials(pitch, lambda numbers: shape / numbers**1.5), RATE // 2)


def seconds(count):
    return np.arange(int(count * CONTROL)) / CONTROL


def pitches(samples):
    return [note.pitch for note in found_in(listened(samples))]


@pytest.mark.parametrize(("tonic", "tilt"), [(40, 1), (55, 1.5), (72, 2), (84, 3)])
def test_every_note_is_found_at_its_time_from_a_bass_to_a_flutes_top(tonic, tilt):
    notes = line(tonic)
    found = found_in(listened(in_a_room(tones(notes, tilt=tilt), np.random.default_rng(0))))
    assert [note.pitch for note in found] == [note.pitch for note in notes]
    assert [note.onset for note in found] == pytest.approx([note.onset for note in notes], abs=0.035)


@pytest.mark.parametrize("rate", [8000, 22050, 44100, 48000, 192000])
def test_any_rate_gives_the_same_notes(rate):
    notes = line(steps=STEPS[:6])
    assert f_measure(notes, found_in(listened(tones(notes, rate), rate))) == 1


def test_what_it_says_depends_on_neither_the_blocks_nor_what_comes_later():
    rng = np.random.default_rng(0)
    samples = in_a_room(sung(line(), Manner(), rng).samples, rng)
    tracker = Tracker(RATE)
    blocks = np.split(samples[: 4 * RATE], np.sort(rng.integers(0, 4 * RATE, 300)))
    early = [each for block in blocks for each in tracker.hear(block)]
    assert early == [each for each in listened(samples) if each.time <= 4]
    assert len(early) > 15


@pytest.mark.parametrize("depth", [0.3, 0.6, 0.9])
def test_vibrato_is_one_note(depth):
    times = seconds(3)
    assert pitches(gliding(64 + depth * np.minimum(times / 0.3, 1) * np.sin(2 * np.pi * 5.5 * times))) == [64]


@pytest.mark.parametrize("depth", [1, 2.5])
def test_a_scoop_is_one_note_that_begins_with_it(depth):
    (note,) = found_in(listened(gliding(57 - depth * np.exp(-seconds(1) / 0.05))))
    assert note.pitch == 57
    assert note.onset == pytest.approx(0.5, abs=0.04)


@pytest.mark.parametrize("leap", [-5, -1, 1, 2, 12])
def test_a_slur_is_a_new_note_from_half_way_through_it(leap):
    found = found_in(listened(gliding(np.interp(seconds(1.6), [0.76, 0.84], [55, 55 + leap]))))
    assert [note.pitch for note in found] == [55, 55 + leap]
    assert found[1].onset == pytest.approx(1.3, abs=0.06)


def test_syllables_on_one_pitch_are_notes_and_their_consonants_are_none():
    rng = np.random.default_rng(1)
    samples, notes = sung(line(steps=[0] * 12, gap=0), Manner(vibrato=0.1), rng)
    assert f_measure(notes, found_in(listened(in_a_room(samples, rng, direct=15)))) > 0.9


@pytest.mark.parametrize(("flat", "drift"), [(0.4, 0), (-0.25, 0), (0, -0.45)])
def test_a_singer_who_is_out_of_tune_is_heard_as_they_mean(flat, drift):
    notes = line(steps=STEPS * 2)
    samples, _ = sung(notes, Manner(flat=flat, drift=drift), np.random.default_rng(2))
    assert f_measure(notes, found_in(listened(samples))) > 0.85


def test_made_up_instruments_in_rooms():
    rng = np.random.default_rng(3)
    notes = line(67, beat=0.2, gap=0)
    found = [found_in(listened(in_a_room(played(notes, rng).samples, rng))) for _ in range(4)]
    assert np.mean([f_measure(notes, each) for each in found]) > 0.9


def test_a_key_or_a_song_settles_a_note_in_the_crack_but_not_a_plain_one():
    tuning = Tuning()
    assert tuning.note_for(64.42, 0.1) == 65
    tuning.scale = 1 << 4
    assert tuning.note_for(64.42, 0.1) == 64
    tuning.coming = 1 << 5
    assert [tuning.note_for(pitch, 0.1) for pitch in (64.42, 64.1)] == [65, 64]


def test_a_louder_note_has_a_higher_velocity_and_a_swell_is_told():
    notes = line(steps=[0, 4])
    soft, loud = (listened(tones(notes, level=level))[0].velocity for level in (0.01, 0.1))
    assert loud - soft == pytest.approx(30, abs=3)
    growing = gliding(np.full(2000, 60.0))
    swells = [each.velocity for each in listened(growing * np.geomspace(0.2, 3, len(growing))) if each.velocity]
    assert swells == sorted(swells)
    assert swells[-1] - swells[0] > 15


@pytest.mark.parametrize("level", [0, 1e-4, 0.003, 0.05])
def test_a_room_starts_nothing_with_its_hum_and_its_knocks(level):
    rng = np.random.default_rng(4)
    times = np.arange(15 * RATE) / RATE
    hum = min(level, 0.003) * sum(np.sin(2 * np.pi * 60 * n * times) / n for n in (1, 2, 3, 4))
    knocks = 1 + 10 * np.exp(-(times % 3) / 0.02)
    assert listened(hum + level * knocks * noise(len(times), rng)) == []


def test_a_quiet_recording_is_heard_and_so_is_a_note_at_its_very_start():
    notes = [note._replace(onset=note.onset - 0.5, end=note.end - 0.5) for note in line()]
    assert f_measure(notes, found_in(listened(tones(notes)))) == 1
    assert f_measure(line(), found_in(listened(tones(line(), level=0.002)))) == 1


@pytest.mark.parametrize("pitch", [40, 43, 48, 60, 90])
@pytest.mark.parametrize("start", [0.2, 0.5, 3])
def test_a_first_plain_tone_is_heard_whole_after_silence_or_hiss(pitch, start):
    dry = tones([Heard(start, pitch, start + 1)], tilt=1)
    for samples in (dry, in_a_room(dry, np.random.default_rng(0))):
        (note,) = found_in(listened(samples))
        assert note == pytest.approx((start, pitch, start + 1.05), abs=0.08)


def test_samples_that_are_no_numbers_harm_nothing_later_and_every_note_ends():
    samples = tones(line())
    samples[RATE : RATE + 3] = np.nan, np.inf, 1e30
    heard = listened(samples[: -RATE - 1000])
    changes = [each.change for each in heard if each.change in (Change.START, Change.END)]
    assert changes == [Change.START, Change.END] * (len(changes) // 2)
    assert f_measure(line(), found_in(heard)) > 0.9


def test_the_gradient_of_its_training_is_right():
    rng = np.random.default_rng(0)
    net = Recurrent.random(SIZE, rng)
    batch = Lesson(rng.normal(size=(30, 2, SIZE.inputs)), rng.integers(0, 28, (30, 2)), rng.normal(size=(30, 2)))
    _, gradient = loss_and_gradient(net, batch)
    nudge = 0.01 * gradient / np.linalg.norm(gradient)
    above, below = (loss_and_gradient(Recurrent(SIZE, net.weights + side * nudge), batch)[0] for side in (1, -1))
    assert (above - below) / 2 == pytest.approx(gradient @ nudge, rel=0.02)
