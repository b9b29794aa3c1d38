"""Making the shipped layer: `python -m ripieno.models.harmony.learning.pretraining DATA`.

DATA holds `lead-sheets/train` and `more-hymns`. The rest comes from music21's corpus.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

from ....music import Score, load_corpus, split_by_tune
from ....music.files.read import read_many
from ....support.workers import Progress, quiet
from ..layer import SHAPES, ChordLayer
from ..levels import CONTEXTS
from ..storage import SHIPPED, save_layer
from .chord_level import count_forms, fit_chords, model_labelled
from .examples import Example, examples_of, tune_of
from .stand_ins import blues_examples, dance_examples, later_openings, quick_examples
from .theory import with_blues, with_dances_and_modes
from .upper_levels import balanced, fit_keys, fit_places

_DANCE_COLLECTIONS = ("ryansMammoth", "oneills1850", "airdsAirs")
_HYMN_WEIGHT = 0.3  # chords read from parts are many, and less like a guitarist's than a lead sheet's
_OWN_LABEL_WEIGHT = 0.03  # the layer's own labels are many, and teach it little that is new


def _halfway(one: ChordLayer, other: ChordLayer) -> ChordLayer:
    return ChordLayer(**{name: (getattr(one, name) + getattr(other, name)) / 2 for name in SHAPES})


def self_trained(layer: ChordLayer, melodies: Sequence[Example], progress: Progress = quiet) -> ChordLayer:
    """Learns to foresee in dance tunes what it finds there with hindsight. Going all the way would make it rash."""
    dances = [context for context, (idiom, _) in enumerate(CONTEXTS) if idiom == "dance"]
    labelled = model_labelled(layer, [each for each in melodies if each.context in dances])
    labelled = [each._replace(weight=_OWN_LABEL_WEIGHT) for each in labelled]
    return _halfway(layer, fit_chords(layer, labelled, steps=60, only=dances, progress=progress))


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
    openings = later_openings(sheets, "song") + later_openings(hymns, "hymn")
    blues = blues_examples([*sheets, *dances[::20]])
    layer = fit_keys(
        layer, balanced(with_chords + melodies + openings + blues), steps=500, idioms=True, progress=progress
    )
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
