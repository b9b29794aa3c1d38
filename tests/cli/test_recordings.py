"""`transcribe`, and `harmonize` with a recording."""

import re

import mido
import numpy as np
import pytest
import soundfile
from rigs import tune

from ripieno.cli.main import main
from ripieno.models.hearing.training.sound import Heard, tones
from ripieno.music import read

NOTES = [Heard(1.3 + 0.55 * note.start, note.pitch, 1.25 + 0.55 * note.end) for note in tune().melody]
PITCHES = [note.pitch for note in NOTES]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def record(name, rate=16000, channels=1, gain=1.0):
    """In stereo, on the right alone."""
    soundfile.write(name, np.outer((gain * tones(NOTES, rate)).clip(-1, 1), np.eye(channels)[-1]), rate)
    return name


def onsets(name):
    messages = list(mido.MidiFile(name))
    times = np.cumsum([message.time for message in messages])
    return [(time, each.note) for time, each in zip(times, messages) if each.type == "note_on"]


@pytest.mark.parametrize(
    ("name", "rate", "channels"), [("a.wav", 8000, 1), ("a.flac", 96000, 2), ("é a.MP3", 44100, 2), ("a.ogg", 22050, 1)]
)
def test_a_midi_file_has_the_notes_at_their_real_times(name, rate, channels, capsys):
    assert main(["transcribe", record(name, rate, channels), "-o", "out.mid"]) == 0
    times, pitches = zip(*onsets("out.mid"))
    assert list(pitches) == PITCHES
    assert times == pytest.approx([note.onset for note in NOTES], abs=0.03)
    assert re.fullmatch(r"out.mid: 15 notes in 11.[01] s, C\n", "".join(capsys.readouterr()))


def test_notation_has_its_rhythm():
    assert main(["transcribe", record("a.wav"), "-o", "out.abc", "--tempo", "110"]) == 0
    starts = [note.start for note in read("out.abc").melody]
    assert np.diff(starts).tolist() == [note.duration for note in tune().melody[:-1]]


def test_a_recording_is_harmonised():
    assert main(["harmonize", record("a.flac"), "-o", "out.musicxml"]) == 0
    score = read("out.musicxml")
    assert [note.pitch for note in score.voices["soprano"]] == PITCHES
    assert score.voices["bass"][-1].pitch % 12 == 0


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".mp3", ".ogg"])
def test_a_file_that_is_cut_off_gives_what_it_has_and_says_so(suffix, tmp_path, capsys):
    whole = (tmp_path / record("a" + suffix)).read_bytes()
    (tmp_path / f"cut{suffix}").write_bytes(whole[: len(whole) * 2 // 3])
    assert main(["transcribe", f"cut{suffix}", "-o", "out.mid"]) == 0
    assert [pitch for _, pitch in onsets("out.mid")][:5] == PITCHES[:5]
    assert f"cut{suffix}: it is cut off or damaged after " in capsys.readouterr().err


@pytest.mark.parametrize(("gain", "is_clipped"), [(6, False), (30, True)])
def test_clipping_is_told_and_the_notes_are_still_heard(gain, is_clipped, capsys):
    assert main(["transcribe", record("a.wav", gain=gain), "-o", "out.mid"]) == 0
    assert [pitch for _, pitch in onsets("out.mid")] == PITCHES
    assert ("it is clipped in" in capsys.readouterr().err) == is_clipped


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (np.zeros(16000), "it is silent"),
        (np.zeros(0), "it is silent"),
        (np.random.default_rng(0).normal(0, 0.05, 32000), "no sung or played note can be heard in it"),
        (b"", "it is empty"),
        (b"not sound at all", "it is not WAV, FLAC, MP3 or Ogg"),
        (None, "No such file"),
    ],
    ids=["silence", "no samples", "noise", "empty", "text", "missing"],
)
@pytest.mark.parametrize("command", ["transcribe", "harmonize"])
def test_a_file_with_no_notes_gets_its_cause_and_writes_nothing(command, content, cause, tmp_path, capsys):
    if isinstance(content, bytes):
        (tmp_path / "a.wav").write_bytes(content)
    elif content is not None:
        soundfile.write("a.wav", content, 16000)
    assert main([command, "a.wav", "-o", "out.mid"]) == 1
    assert f"a.wav: {cause}".lower() in capsys.readouterr().err.lower()
    assert not (tmp_path / "out.mid").exists()
