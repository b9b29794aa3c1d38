"""What independent programs read in a file: music21 for MusicXML, and abcjs and abc2midi for ABC."""

import json
import os
import re
import subprocess
import tempfile
import time
import warnings
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

ABCJS = "abcjs@6"
# For each voice, its elements from all the lines.
_PARSE = """
const tunes = JSON.parse(require("fs").readFileSync(0, "utf8")).map((text) => {
  const voices = {};
  for (const line of require("abcjs").parseOnly(text)[0].lines)
    (line.staff || []).forEach((staff, s) => staff.voices.forEach((each, v) => (voices[[s, v]] ??= []).push(...each)));
  return Object.values(voices);
});
console.log(JSON.stringify(tunes));
"""


@dataclass
class Reading:
    """As written, each thing at its bar and its crotchets into that bar; and the pitches as played."""

    bars: list = field(default_factory=list)  # lengths
    notes: set = field(default_factory=set)  # bar, place, pitch, length
    chords: set = field(default_factory=set)  # bar, place, root, bass, pitch classes
    words: set = field(default_factory=set)  # bar, place, line, text
    order: list | None = None  # of the bars
    played: list | None = None  # each voice's pitches
    melody: list | None = None  # bar, place and pitch of the notes that have the first line of words
    seconds: float = 0.0


def place(crotchets):
    return round(float(crotchets), 2)


def letters(text):
    return "".join(filter(str.isalpha, text))


def by_music21(path):
    from music21 import converter, repeat

    began = time.perf_counter()
    data = path.read_bytes()
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            data = archive.read(next(n for n in archive.namelist() if n.endswith("xml") and "META-INF" not in n))
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        Path(folder, "score.xml").write_bytes(data)
        score = converter.parse(Path(folder, "score.xml"), forceSource=True, storePickle=False)
        score.toSoundingPitch(inPlace=True)
    found = Reading(seconds=time.perf_counter() - began)
    staves = [list(part.getElementsByClass("Measure")) for part in score.parts]
    for index, bars in enumerate(zip(*staves)):
        ends = [0]
        for flat in (bar.flatten() for bar in bars):
            for event in flat.notesAndRests:
                at = flat.elementOffset(event)
                if "Harmony" not in event.classes:
                    ends.append(at + event.quarterLength)
                _add_event(found, index, place(at), event)
        found.bars.append(place(max(ends)))
    for index, bar in enumerate(staves[0]):
        bar.editorial.comments = [index]
    found.order = [*range(len(staves[0]))]
    if score.parts[0].recurse().getElementsByClass(repeat.RepeatMark):
        try:
            found.order = [
                bar.editorial.comments[0] for bar in score.parts[0].expandRepeats().getElementsByClass("Measure")
            ]
        except repeat.ExpanderException:
            found.order = None
    return found


def _add_event(found, bar, at, event):
    if "NoChord" in event.classes:
        found.chords.add((bar, at, None, None, frozenset()))
    elif "Harmony" in event.classes:
        found.chords.add((bar, at, *_chord(event)))
    elif event.quarterLength and not event.isRest:
        found.notes |= {(bar, at, pitch.midi, place(event.quarterLength)) for pitch in event.pitches}
        found.words |= {(bar, at, each.number - 1, letters(each.text or "")) for each in event.lyrics}


def _chord(symbol):
    return symbol.root().pitchClass, symbol.bass().pitchClass, frozenset(p.pitchClass for p in symbol.pitches)


def abc_tunes(path):
    text = re.sub(r"(?m)^Y:.*\n", "", path.read_text("cp1252"))  # abcjs takes this field for notes
    return re.split(r"(?m)^(?=X:)", text)[1:]


def by_abcjs(tunes):
    """Pitches are steps of the scale from middle C, since abcjs leaves accidentals to whoever plays."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["npm", "install", "--silent", "--prefix", folder, ABCJS], check=True)
        said = subprocess.check_output(["node", "-e", _PARSE], input=json.dumps(tunes), cwd=folder, text=True)
    readings = [_from_elements(voices) for voices in json.loads(said)]
    for reading, tune in zip(readings, tunes):
        began = time.perf_counter()
        reading.played = _by_abc2midi(tune)
        reading.seconds = time.perf_counter() - began
    return readings


def _from_elements(voices):
    found = Reading()
    for elements in voices:
        bar, at, ratio = 0, 0.0, 1.0
        for element in [*elements, {"el_type": "bar"}]:
            for chord in element.get("chord", ()):
                if chord.get("position") == "default" and (known := _symbol(chord["name"])):
                    found.chords.add((bar, place(at), *known))
            if element["el_type"] == "bar" and at:
                found.bars += [0] * (bar == len(found.bars))
                found.bars[bar] = max(found.bars[bar], place(at))
                bar, at = bar + 1, 0.0
            elif element["el_type"] == "note" and element.get("rest", {}).get("type") != "spacer":
                ratio = element.get("tripletMultiplier", ratio)
                length = 4 * element["duration"] * ratio
                found.notes |= {(bar, place(at), p["pitch"], place(length)) for p in element.get("pitches", ())}
                lyrics = enumerate(element.get("lyric", ()))
                found.words |= {(bar, place(at), line, letters(each["syllable"])) for line, each in lyrics}
                at += length
                ratio = 1.0 if element.get("endTriplet") else ratio
    return found


def _symbol(name):
    """By music21, once the Nottingham collection's own spellings are put into its terms."""
    from music21 import harmony

    name = name.split("\n")[0].strip("() ").replace("♭", "b").replace("♯", "#")
    match = re.fullmatch(r"([A-G])([#b]?)(m?[67]?|[ad]7?)(?:/([a-gA-G])([+#b]?))?", name)
    if not match:
        return None
    signs = {"b": "-", "+": "#"}
    quality = match[3].replace("d", "dim").replace("a", "aug")
    bass = f"/{match[4].upper()}{signs.get(match[5], match[5])}" if match[4] else ""
    return _chord(harmony.ChordSymbol(match[1] + signs.get(match[2], match[2]) + quality + bass))


def _by_abc2midi(tune):
    import symusic

    # It would play ornaments and chord symbols, and follow directives.
    plain = re.sub(r'(?m)^(%|[wW]:).*\n|"[^"\n]*"|![^!\s]*!|\{[^}]*\}|~', "", tune)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.abc").write_text(plain, "utf-8")
        command = [os.environ["SYMUSIC_ABC2MIDI"], "in.abc", "-o", "out.mid"]
        subprocess.run(command, cwd=folder, capture_output=True, timeout=30)
        tracks = symusic.Score(Path(folder, "out.mid")).tracks
    return [[pitch for _, pitch in sorted((round(n.time / 40), n.pitch) for n in track.notes)] for track in tracks]
