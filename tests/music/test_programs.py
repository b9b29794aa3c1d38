from dataclasses import replace

import mido
from rigs import tune

from ripieno.music import read, write


def test_each_track_names_its_instrument_at_tick_0_and_it_is_read_back_with_its_line(tmp_path):
    voices = {"soprano": tune(start=3).melody, "alto": tune(-5, 3).melody, "bass": tune(-24, 3).melody}
    write(replace(tune(start=3), voices=voices, programs={"soprano": 128, "bass": 33}), tmp_path / "a.mid")
    firsts = [next(m for m in track if not m.is_meta) for track in mido.MidiFile(tmp_path / "a.mid").tracks]
    assert [(m.time, m.channel, m.program) for m in firsts] == [(0, 0, 127), (0, 1, 0), (0, 3, 32)]
    assert read(tmp_path / "a.mid").programs == {"soprano": 128, "alto": 1, "bass": 33}
    assert read(tmp_path / "a.mid", part="bass").programs == {"soprano": 33}
