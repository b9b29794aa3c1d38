"""Program changes on a live port and in recordings, and the texture that they follow."""

import contextlib
import io
import json

import mido
from peers import Osc
from rigs import Rig

from ripieno.agent import PARAMETERS, Report, programs_for
from ripieno.music import VOICES, read
from ripieno.server.config import Address, Destination, MidiTarget, load_config
from ripieno.server.gallery.health import health
from ripieno.server.midi.sender import MidiOut
from ripieno.server.osc.sender import OscOut
from ripieno.server.recording.recorder import Recorder
from ripieno.server.web.stage import Stage

ASKED = MidiTarget("synth", programs=True)


def band(texture):
    return list(programs_for(texture, {}).values())


def changes(sent):
    return [(status & 15, data[0] + 1) for _, status, *data in sent if status >> 4 == 12]


def test_each_texture_has_a_band_of_its_own_which_a_line_and_then_a_parameter_outrank():
    textures = PARAMETERS["texture"].choices[1:]
    assert len({tuple(band(texture)) for texture in textures}) == len(textures)
    found = programs_for("oompah", {"soprano_program": 0, "alto_program": 128}, {"soprano": 25, "alto": 25})
    assert list(found.values()) == [25, 128, *band("oompah")[2:]]


def test_a_port_gets_no_program_change_unless_it_asks():
    rig = Rig(texture="pad", alto_program=5)
    rig.run(2)
    assert rig.struck() and not changes(rig.sent)
    ports = load_config(None, {"midi": {"programs": True, "out": ["a", {"port": "b", "programs": False}]}}).midi.ports
    assert [port.programs for port in ports[1:]] == [True, True, False]


def test_programs_go_before_the_first_note_and_then_only_as_they_change():
    rig = Rig(ASKED, texture="pad")
    rig.run(3)
    first = rig.sent.index(rig.struck()[0])
    assert changes(rig.sent[:first]) == changes(rig.sent) == list(enumerate(band("pad")))
    for message, expected in (
        (("alto_program", 128), [(1, 128)]),
        (("bass_channel", 9), [(8, band("pad")[3])]),
        (("texture", "chorale"), [(channel, band("chorale")[0]) for channel in (0, 2, 8)]),
    ):
        rig.sent.clear()
        rig.do(*message)
        rig.run(3)
        assert changes(rig.sent) == expected


def test_voices_on_one_channel_have_the_chords_instrument_unless_another_is_chosen():
    rig = Rig(ASKED, texture="pad", **{f"{voice}_channel": 3 for voice in VOICES})
    rig.run(5)
    rig.do("soprano_program", 7)
    rig.run(5)
    assert changes(rig.sent) == [(2, band("pad")[1]), (2, 7)]


def test_whatever_joins_late_or_asks_is_told_the_texture_that_sounds():
    rig = Rig(texture="pad")
    rig.run(1)
    rig.agent.settings["texture"] = "auto"  # so that only the report can tell
    replugged = []
    peer = Osc()
    stage = Stage(rig.controls, dict)
    with peer.socket, contextlib.closing(OscOut(Destination(Address("127.0.0.1", peer.port)))) as osc:
        for output in (MidiOut(ASKED, rig.agent.settings, lambda m: replugged.append((0, *m))), osc, stage):
            rig.conductor.add(output)
        rig.conductor.tick()
        assert peer.expect("texture", seconds=2) == ("pad",)
        rig.do("texture")
        assert peer.expect("texture", seconds=2) == ("pad",)
    assert changes(replugged) == list(enumerate(band("pad")))
    assert ["texture", 0, "pad"] in json.loads(stage._hello("page 1"))["events"]
    assert health(rig.controls, 0, {})["texture"] == "pad"


def test_a_panic_does_not_lose_a_texture_that_was_waiting_to_be_named():
    rig = Rig(ASKED, mode="accompany")
    rig.output.put(Report(0.02, "texture", ("walking",)))
    rig.do("panic")
    rig.run(0.1)
    assert changes(rig.sent) == list(enumerate(band("walking")))


def test_a_recording_changes_instrument_with_the_texture_and_still_reads_as_four_voices(tmp_path):
    rig = Rig(texture="pad", bass_program=59)
    recorder = Recorder(rig.conductor)
    rig.run(6)
    rig.do("texture", "chorale")
    rig.run(6)

    def programs():
        tracks = mido.MidiFile(file=io.BytesIO(recorder.take().midi())).tracks
        assert all(next(m for m in track if not m.is_meta).time == 0 for track in tracks)
        return [[m.program + 1 for m in track if m.type == "program_change"] for track in tracks]

    both = [list(pair) for pair in zip(band("pad"), band("chorale"))]
    assert programs() == [*both[:3], [59], both[0]]
    (tmp_path / "a.mid").write_bytes(recorder.take().midi())
    assert len(read(tmp_path / "a.mid").notes) == len(rig.struck())
    recorder.forget(10)
    assert programs()[:3] == [[program] for program in band("chorale")[:3]]
