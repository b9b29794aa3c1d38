"""Wind, guitar and MPE controllers, on a virtual clock."""

import numpy as np
import pytest
from rigs import Rig

from ripieno.music.theory.chords import IS_CHORD, mask_of

MPE_ZONE = ("B06500", "B06406", "B0060F")


def bend(channel, semitones, span=2):
    value = min(round(8192 + 8192 * semitones / span), 16383)
    return f"E{channel:X}{value & 127:02X}{value >> 7:02X}"


def down(rig):
    return sorted(pitch for _, pitch in rig.agent.status.keys_down)


def level(rig, start):
    return np.mean([message[3] for message in rig.struck(start)])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("messages", [(bend(0, 1), "904850"), ("904850", bend(0, 0.5), bend(0, 1))])
def test_a_bent_note_is_harmonised_as_it_sounds(messages, seed):
    rig = Rig(mode="accompany", seed=seed)
    rig.midi(*messages, then=0.05)
    rig.run(0.1)
    assert down(rig) == [73] and IS_CHORD[mask_of([73, *(pitch for _, pitch in rig.sounding())])]
    rig.midi("804800")
    assert not down(rig)


def test_vibrato_and_slides_are_no_notes_and_a_bend_leaves_the_pulse_alone():
    rig, plain = Rig(mode="accompany"), Rig(mode="accompany")
    for each in (rig, plain):
        each.midi("904850")
    for n in range(200):
        rig.midi(bend(0, 0.9 * np.sin(2 * np.pi * 5.5 * n / 100)), then=0.01)
    rig.midi(*(bend(0, semitones) for semitones in np.linspace(0, 2, 11)), then=0.01)
    plain.run(rig.time)
    assert [message[1:] for message in rig.sent] == [message[1:] for message in plain.sent] and down(rig) == [72]
    for each in (rig, plain):
        each.run(0.3)
    assert down(rig) == [74] and rig.agent.stages.pulse.at == pytest.approx(plain.agent.stages.pulse.at)


@pytest.mark.parametrize(
    ("messages", "pitches"),
    [
        (("B16500", "B16400", "B1060C", bend(1, -5, 12)), [60, 67]),
        ((*MPE_ZONE, bend(1, 3, 48)), [60, 75]),
        ((*MPE_ZONE, bend(0, 2), bend(2, -1, 48)), [61, 74]),
        ((*MPE_ZONE, "B26500", "B26400", "B20618", bend(1, 3, 24)), [60, 75]),
        ((bend(1, 2), "B17900"), [60, 72]),
    ],
    ids=["range", "member", "master", "zone's range", "reset"],
)
def test_each_channel_has_its_own_bend_and_range(messages, pitches):
    rig = Rig(mode="accompany")
    rig.midi("923C50", "914850", *messages, then=0.1)
    assert down(rig) == pitches


def test_one_pitch_on_two_channels_lasts_until_both_end():
    rig = Rig(mode="accompany")
    rig.midi("914850", "924850", "814800", then=0.1)
    assert down(rig) == [72]
    rig.midi("824800")
    assert not down(rig)


@pytest.mark.parametrize("controller", [2, 11])
def test_breath_and_expression_are_loudness_though_each_note_starts_from_nothing(controller):
    rig, levels = Rig(mode="accompany"), []
    for peak in (30, 120, 30):
        for pitch in (72, 74, 76, 74, 72, 71):
            rig.midi(f"B0{controller:02X}02", f"90{pitch:02X}64")
            rig.midi(*(f"B0{controller:02X}{round(peak * part):02X}" for part in (0.4, *[1] * 12, 0.3, 0)), then=0.05)
            rig.midi(f"80{pitch:02X}00")
        levels.append(level(rig, rig.time - 3))
    assert levels[1] > 2.5 * max(levels[0], levels[2]) and 15 < levels[0] < 35


def test_a_swell_during_a_note_is_followed_but_not_from_a_controller_that_is_mapped():
    for learnt, louder in (({}, True), ({2: "novelty"}, False)):
        rig = Rig(mode="accompany")
        rig.mapper.learnt = learnt
        rig.midi("B00220", "904820", then=2)
        soft = level(rig, 0)
        rig.midi("B00278", then=5)
        assert (level(rig, 5) > soft + 40) == louder


def test_a_stray_zero_from_a_sequencers_reset_silences_nothing():
    rig, plain = Rig(mode="accompany"), Rig(mode="accompany")
    rig.midi("B00200", "B00B7F")
    for each in (rig, plain):
        each.midi("904850", then=3)
    assert rig.sent == plain.sent
