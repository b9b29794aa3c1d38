"""`ripieno harmonize`"""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..agent import harmonize
from ..agent.parameters import PARAMETERS
from ..music import Chord, Metre, RipienoError, Score, read, write
from ..music.analysis.structure import find_phrases
from ..music.files.read import files_in, scores_in
from ..music.files.sound import SUFFIXES as SOUND
from ..music.files.write import WRITERS, encode
from ..music.theory.chords import parse_symbol
from .display import printable
from .options import band_files, band_of, given_parameters, own_patterns, seeded
from .paths import expand, protect, write_beside
from .transcribe import heard_in


def _read(path: Path, part: str | None, metre: Metre | None, tempo: float | None) -> Score:
    if path.suffix.lower() in SOUND:
        return heard_in(path).in_bars(metre, tempo)
    return read(path, part=part, metre=metre, tempo=tempo)


def _melodies_in(folder: Path) -> list[Path]:
    """Its recordings count only if it has no scores, beside which they are likely to be of the same music."""
    sounds = (path for path in files_in([folder]) if path.suffix.lower() in SOUND and not path.name.startswith("._"))
    return list(scores_in([folder])) or list(sounds)


def _sources(score: Score, path: Path, voices: list[str]) -> dict[str, str]:
    """For each voice that is to be given, the score's voice that gives it."""
    if set(voices) <= score.voices.keys():
        return {voice: voice for voice in voices}
    if len(voices) == 1:
        return {voices[0]: next(name for name, line in score.voices.items() if line is score.melody)}
    if len(score.voices) == len(voices):
        return dict(zip(sorted(voices, key=PARAMETERS["given"].choices.index), score.voices))
    raise RipienoError(f"{path}: it has {', '.join(score.voices)}, so it cannot give {', '.join(voices)}")


def _given(score: Score, path: Path, voices: list[str]) -> Score:
    sources = _sources(score, path, voices).items()
    return replace(
        score,
        voices={voice: score.voices[source] for voice, source in sources},
        programs={voice: score.programs[source] for voice, source in sources if source in score.programs},
    )


def _chords(text: str, score: Score) -> list[tuple[float, Chord | None]]:
    """From the first whole bar. A bar's chords share it evenly; `.` carries one on, and `N.C.` is none."""
    bars = [(start, end) for start, end, _ in score.bars() if start >= score.start - 1e-6]
    chords = []
    for (start, end), names in zip(bars, (bar.split() for bar in text.strip(" |").split("|"))):
        for n, name in enumerate(names):
            if name not in (".", "%", "/"):
                chords.append((start + n * (end - start) / len(names), parse_symbol(name)))
    return [*chords, *((start, None) for start, _ in bars[text.strip(" |").count("|") + 1 :][:1])]


def _target(file: Path, folder: Path) -> Path:
    """Two melodies may come to one name. The second then gets a number."""
    return folder / (file.name if file.suffix.lower() in WRITERS else f"{file.stem}.mid")


def run(args: Namespace) -> int:
    voices = [str(PARAMETERS["given"].checked(v)) for each in args.given or ["soprano"] for v in each.split(",")]
    settings = seeded(given_parameters(args))
    named = expand(args.files)
    # A folder may hold words and pictures too. A file that was named gets an answer, whatever it is.
    files = [file for path in named for file in ([path] if path.is_file() else _melodies_in(path))]
    if not files:
        raise RipienoError("there are no MIDI, MusicXML, ABC, kern or sound files in that folder")
    into_folder = len(files) > 1 or named[0].is_dir() or args.out.is_dir()
    into_folder |= named != args.files and args.out.suffix.lower() not in WRITERS  # a pattern with one match
    targets = [_target(file, args.out) for file in files] if into_folder else [args.out]
    protect([*files, *band_files(args)], targets)
    metre = Metre.parse(args.metre) if args.metre else None
    patterns = own_patterns(args)
    band = band_of(args)
    failed = 0
    for path, target in zip(files, targets):
        try:
            score = _read(path, args.part, metre, settings.get("tempo"))
            score = _given(score, path, list(dict.fromkeys(voices)))
            if metre and metre != score.metre:
                score = replace(score, metre=metre, metre_changes=())
                score = replace(score, phrase_ends=find_phrases(score))
            if args.tempo:
                score = replace(score, tempo=settings["tempo"], tempo_changes=())
            chords = _chords(args.chords, score) if args.chords else ()
            done = harmonize(score, *band, chords=chords, live=args.live, **patterns, **settings)
        except RipienoError as error:
            print("ripieno:", printable(error), file=sys.stderr)
            failed += 1
            continue
        written = target
        if into_folder:
            written = write_beside(target, encode(done, target))
        else:
            write(done, target)
        about = f"{done.key}, {done.metre}, {len(done.phrase_ends)} phrases, seed {settings['seed']}"
        print(printable(f"{written}: {about}" + f" ({target.name} was there already)" * (written != target)))
    return int(failed > 0)
