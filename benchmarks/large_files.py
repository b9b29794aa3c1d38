"""The time and memory that it takes to read or refuse files at and past the limits, each in a process of its own."""

import struct
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from common import arguments, table

_READ = """
import resource, sys, time
began = time.perf_counter()
from ripieno.music import RipienoError, read
try:
    said = f"{len(read(sys.argv[1]).notes):,} notes"
except RipienoError as error:
    said = "Refused: " + str(error).removeprefix(sys.argv[1] + ": ")[:70]
print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, said)
"""
RNG = np.random.default_rng(0)


def midi(*tracks):
    chunks = (b"MTrk" + struct.pack(">I", len(track) + 4) + track + b"\0\xff\x2f\0" for track in tracks)
    return b"MThd" + struct.pack(">IHHH", 6, 1, len(tracks), 96) + b"".join(chunks)


def chords(count, size, ticks=(12, 13), channel=0):
    """A track of `count` chords, each lasting some ticks in a range."""
    events = np.zeros((count, 2, size, 4), np.uint8)
    events[..., 1] = 0x90 + channel
    events[..., 2] = (RNG.integers(30, 42, (count, 1)) + np.arange(size) * (80 // size))[:, None]
    events[:, 0, :, 3] = 80
    events[:, 1, 0, 0] = RNG.integers(*ticks, count)
    return events.tobytes()


def musicxml(bar, count, parts=1):
    measures = "<measure><attributes><divisions>4</divisions></attributes>" + "</measure><measure>".join([bar] * count)
    return f"<score-partwise>{f'<part>{measures}</measure></part>' * parts}</score-partwise>"


def packed(text):
    with tempfile.TemporaryFile() as file:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("score.xml", text)
        file.seek(0)
        return file.read()


NOTE = "<note><pitch><step>C</step><octave>4</octave></pitch><duration>1</duration></note>"
ABC = "X:1\nM:4/4\nL:1/16\nK:C\n"
SCALE = "CDEF GABc BAGF EDCB,|"
FILES = {
    "29 MB of notes.mid": lambda: midi(chords(3_600_000, 1, (1, 2))),
    "29 MB of controllers.mid": lambda: midi(chords(100, 1) + b"\0\xb0\x07\x40" + b"\0\x07\x40" * 9_600_000),
    "29 MB of tempos.mid": lambda: midi(chords(100, 1) + b"\1\xff\x51\3\7\xa1\x20" * 4_100_000),
    "29 MB of markers.mid": lambda: midi(chords(100, 1) + b"\0\xff\x06\1a" * 5_800_000),
    "29 MB of notes never released.mid": lambda: midi(b"\0\x90\x3c\x40" + b"\0\x3c\x40" * 9_600_000),
    "every sound on every channel.mid": lambda: midi(
        *[b"".join(bytes([0, 0xC0 + c, p]) + chords(1, 1, channel=c) for c in range(16) for p in range(128))] * 500
    ),
    "one line of 20,000.mid": lambda: midi(chords(20_000, 1)),
    "one line of 200,000.mid": lambda: midi(chords(200_000, 1)),
    "50,000 chords.mid": lambda: midi(chords(50_000, 4)),
    "400 tracks.mid": lambda: midi(*(chords(500, 1) for _ in range(400))),
    "no click, at the limit.mid": lambda: midi(chords(11_900, 4, (55, 62))),
    "no click, past it.mid": lambda: midi(chords(50_000, 1, (55, 62))),
    "99,000 notes.musicxml": lambda: musicxml(NOTE * 16, 6200),
    "99,000 notes in one bar.musicxml": lambda: musicxml(NOTE * 99_000, 1),
    "60 MB of empty tags.mxl": lambda: packed(musicxml("<a/>" * 15_000_000, 1)),
    "3 million empty tags.mxl": lambda: packed(musicxml("<a/>" * 2_990_000 + NOTE, 1)),
    "deeply nested.mxl": lambda: packed(musicxml("<a>" * 1_400_000 + "</a>" * 1_400_000 + NOTE, 1)),
    "500 MB unpacked.mxl": lambda: packed(" " * 500_000_000),
    "a billion repeats.musicxml": lambda: musicxml(
        NOTE + '<barline><repeat direction="backward" times="1000000000"/></barline>', 9
    ),
    "Z99999999.abc": lambda: ABC + "C Z99999999|",
    "a long note.abc": lambda: ABC + "C999999999|",
    "parts within parts.abc": lambda: "X:1\nP:((((A99)99)99)99)99\nK:C\nP:A\nCDEF|",
    "9,900 notes.abc": lambda: ABC + (SCALE * 4 + "\n") * 155,
    "99,000 notes.abc": lambda: ABC + (SCALE * 4 + "\n") * 1550,
    "one line of 900,000 notes.abc": lambda: ABC + "C" * 900_000,
    "99,000 sung notes with chords.abc": lambda: ABC + ('"G7"' + SCALE + "\nw:" + "la " * 4 + "\n") * 6200,
    "30,000 repeats and endings.abc": lambda: ABC + "|:C:|" * 5000 + "C|[1" * 25_000,
    "900,000 rests.abc": lambda: ABC + "C" + "z" * 900_000,
    "30 MB of blank lines.abc": lambda: ABC + "\n" * 30_000_000,
    "a book of 40,000 tunes.abc": lambda: (ABC + (SCALE * 4 + "\n") * 8) * 40_000,
    "99,000 notes.krn": lambda: "**kern\n*M4/4\n" + ("16c\n" * 16 + "=\n") * 6200,
    "30 MB.krn": lambda: "**kern\n" + "4c\n" * 10_000_000,
}


def main():
    arguments(__doc__)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name, make in FILES.items():
            data = make()
            path = Path(folder, name)
            path.write_bytes(data.encode() if isinstance(data, str) else data)
            # A child's peak memory starts from its parent's, so a shell comes between.
            command = ["sh", "-c", '"$@"; :', "sh", sys.executable, "-c", _READ, path]
            said = subprocess.run(command, capture_output=True, text=True, check=True).stdout or "0 0 Crashed"
            seconds, megabytes, outcome = said.strip().split(" ", 2)
            rows.append([name, float(seconds), float(megabytes), outcome])
            path.unlink()
    table(["File", "Seconds", "MB", "Outcome"], rows)


if __name__ == "__main__":
    main()
