"""Nothing that can wait stands between a note and its time."""

import pytest
from rigs import Rig

from ripieno.server.output import Output


class Ear(Output):
    def __init__(self, rig, heard, *, precise=True, ahead=0.0, release_early=0.0):
        super().__init__("ear", ahead=ahead)
        self.precise = precise
        self.release_early = release_early
        self.note = lambda time, voice, pitch, velocity: heard.append((self, rig.time, time, voice, velocity))
        rig.conductor.add(self)


def test_a_synth_is_served_before_an_output_that_was_added_earlier_but_can_wait():
    rig = Rig()
    heard = []
    Ear(rig, heard, precise=False)
    synth = Ear(rig, heard)
    rig.run(0.1)
    assert heard[0][0] is synth


def test_releases_go_just_ahead_of_the_next_chord_and_never_before_their_own_notes():
    rig = Rig(texture="chorale", tempo=200)
    heard = []
    Ear(rig, heard, release_early=0.0005)
    rig.run(3)
    attacks = {now for _, now, _, _, velocity in heard if velocity}
    releases = {now for _, now, _, _, velocity in heard if not velocity}
    assert not attacks & releases and len(attacks & {now + 0.0005 for now in releases}) > 3
    assert sorted(attacks) == pytest.approx(sorted({note[0] for note in rig.struck()}))


def test_deciding_a_step_waits_for_the_notes_of_the_one_before():
    rig = Rig(texture="chorale", tempo=190)  # a step is 1 ms shorter than the lead that an open page needs
    heard = []
    Ear(rig, [], precise=False, ahead=0.06)
    Ear(rig, heard)
    rig.run(0.5)
    heard.clear()
    advance = rig.agent.advance

    def slowly(now):
        rig.time += 0.002
        return advance(now)

    rig.agent.advance = slowly
    rig.run(2)
    late = [now - time for _, now, time, _, velocity in heard if velocity]
    assert len(late) > 10 and max(late) < 1e-6
