"""Making the shipped layer: `python -m ripieno.models.harmony.learning.pretraining DATA`.

DATA holds `lead-sheets/train` and `more-hymns`. The rest comes from music21's corpus.
"""

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ....music import Key, Metre, Mode, Score, load_corpus, split_by_tune
from ....music.analysis.structure import find_chords
from ....music.files.read import read_many
from ....support.workers import Progress, quiet
from ..layer import SHAPES, ChordLayer
from ..levels import CONTEXTS
from ..storage import SHIPPED, save_layer
from .chord_level import count_forms, fit_chords, model_labelled
from .examples import Example, examples_of, tune_of
from .theory import with_blues, with_dances_and_modes
from .upper_levels import balanced, fit_keys, fit_places

_DANCE_COLLECTIONS = ("ryansMammoth", "oneills1850", "airdsAirs")
_HYMN_WEIGHT = 0.3  # chords read from parts are many, and less like a guitarist's than a lead sheet's
_QUICK_WEIGHTS = {"song": 0.5, "hymn": 0.4}
_OWN_LABEL_WEIGHT = 0.03  # the layer's own labels are many, and teach it little that is new
# The metre in which two bars make one.
_QUICK_METRES = {"4/4": Metre(4, 4), "2/2": Metre(4, 4), "2/4": Metre(2, 4), "3/4": Metre(6, 8)}


def _in_its_mode(score: Score) -> Score:
    """Collections mostly name a modal tune major or minor, and mark its sixth or seventh as they come."""
    tonic = score.key.tonic
    degrees = Counter((note.pitch - tonic) % 12 for note in score.melody)
    if degrees[3] > degrees[4]:
        mode = Mode.DORIAN if degrees[9] > 2 * degrees[8] and degrees[10] > 2 * degrees[11] else Mode.MINOR
    else:
        mode = Mode.MIXOLYDIAN if degrees[10] > degrees[11] else Mode.MAJOR
    return replace(score, key=Key(tonic, mode))


def _in_quavers(score: Score) -> Score:
    """A reel that is printed in 2/4, as it is mostly written now."""
    line = tuple(note._replace(start=2 * note.start, duration=2 * note.duration) for note in score.melody)
    return Score({"soprano": line}, score.key)


def quick_examples(scores: Sequence[Score], idiom: str, most_beats: int) -> list[Example]:
    """The pieces at twice the speed, since no open lead sheet has the running quavers of a reel or a jig."""
    examples = []
    for score in scores:
        if score.metre_changes or str(score.metre) not in _QUICK_METRES:
            continue
        bar = score.metre.crotchets
        shift = bar if score.start >= bar / 2 else 0  # an upbeat stays an upbeat
        line = tuple(n._replace(start=(n.start + shift) / 2, duration=n.duration / 2) for n in score.melody)
        quick = Score(
            {"soprano": line},
            score.key,
            _QUICK_METRES[str(score.metre)],
            key_changes=tuple(((time + shift) / 2, key) for time, key in score.key_changes),
            chords=tuple(((time + shift) / 2, chord) for time, chord in score.chords or find_chords(score)),
        )
        examples += examples_of(tune_of(quick, most_beats), idiom, _QUICK_WEIGHTS[idiom])
    return examples


def _halfway(one: ChordLayer, other: ChordLayer) -> ChordLayer:
    return ChordLayer(**{name: (getattr(one, name) + getattr(other, name)) / 2 for name in SHAPES})


def self_trained(layer: ChordLayer, melodies: Sequence[Example], progress: Progress = quiet) -> ChordLayer:
    """Learns to foresee in dance tunes what it finds there with hindsight. Going all the way would make it rash."""
    labelled = [each._replace(weight=_OWN_LABEL_WEIGHT) for each in model_labelled(layer, melodies)]
    dances = [context for context, (idiom, _) in enumerate(CONTEXTS) if idiom == "dance"]
    return _halfway(layer, fit_chords(layer, labelled, steps=60, only=dances, progress=progress))


def dance_examples(scores: Sequence[Score]) -> list[Example]:
    """Of the tunes that end on their tonic, since the others' keys are in doubt."""
    examples = []
    for n, score in enumerate(scores):
        if score.key_changes or score.metre_changes or (score.melody[-1].pitch - score.key.tonic) % 12:
            continue
        score = _in_its_mode(score)
        if score.key.mode == Mode.MAJOR and n % 2:  # there are plenty
            continue
        if str(score.metre) == "2/4" and n % 3:
            score = _in_quavers(score)
        examples += examples_of(tune_of(score, 96), "dance")
    return examples


def pretrain(
    sheets: Sequence[Score],
    hymns: Sequence[Score],
    chorales: Sequence[Score],
    dances: Sequence[Score],
    progress: Progress = quiet,
) -> ChordLayer:
    with_chords = [each for score in sheets for each in examples_of(tune_of(score, 256), "song")]
    for score in (*hymns, *chorales):
        with_chords += examples_of(tune_of(score, 128), "hymn", _HYMN_WEIGHT)
    quick = quick_examples(sheets, "song", 128) + quick_examples(hymns, "hymn", 64)
    melodies = dance_examples(dances)
    layer = fit_chords(ChordLayer.blank(), with_chords + quick, steps=200, progress=progress)
    layer = self_trained(with_dances_and_modes(count_forms(layer, with_chords)), melodies, progress)
    layer = fit_keys(layer, balanced(with_chords + melodies), steps=400, idioms=True, progress=progress)
    return with_blues(fit_places(layer, with_chords + melodies, steps=200, progress=progress))


def main(data: Path) -> None:
    import music21

    corpus = Path(music21.__file__).parent / "corpus"
    sheets = read_many([data / "lead-sheets" / "train"])[0]
    hymns = read_many([data / "more-hymns"])[0]
    chorales = split_by_tune(load_corpus("bach"))[0]
    dances = read_many([corpus / name for name in _DANCE_COLLECTIONS])[0]
    save_layer(pretrain(sheets, hymns, chorales, dances), SHIPPED)
    print(
        f"Saved {SHIPPED}, from {len(sheets)} lead sheets, {len(hymns + chorales)} hymns and {len(dances)} dance tunes"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
