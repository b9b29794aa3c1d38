import contextlib
import json

from peers import Osc
from rigs import Rig

from ripieno.agent import Report
from ripieno.server.config import Address, Destination
from ripieno.server.osc.sender import OscOut
from ripieno.server.recording.recorder import Recorder
from ripieno.server.web.stage import Stage


def test_the_expected_chord_goes_out_by_osc_and_to_a_new_tab_until_it_stops():
    rig = Rig(mode="accompany")
    peer = Osc()
    stage = Stage(rig.controls, dict)
    Recorder(rig.conductor)

    def greeting():
        return json.loads(stage._hello("page 1"))["events"]

    with peer.socket, contextlib.closing(OscOut(Destination(Address("127.0.0.1", peer.port)))) as osc:
        rig.conductor.add(stage)
        for output in (osc, *rig.conductor.outputs):
            output.put(Report(0.0, "next", ("G7", 2.0)))
            output.flush(0.0)
        peer.socket.settimeout(5)
        assert peer.socket.recv(99) == b"/ripieno/out/next\0\0\0,sf\0G7\0\0\x40\0\0\0"
    assert ["next", 0, "G7", 2.0] in greeting()
    rig.do("stop")
    assert all(event[0] != "next" for event in greeting())
