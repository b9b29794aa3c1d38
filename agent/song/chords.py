"""A song's chords: its own symbols, or else read from its other parts, or else chosen for the whole tune."""

from dataclasses import replace

from ...models import Style
from ...music import FullScore
from ...music.analysis.chord_reading import read_chords
from ..harmony.progression import Chords, changes, choices_in_mode


def chords_for(full: FullScore, style: Style) -> tuple[Chords, list[str]]:
    """And the idiom that the chord layer hears at each beat."""
    score = full.score
    first = next((at for at, chord in score.chords if chord), None)
    if first is None:
        score = replace(score, chords=())
    choices = choices_in_mode(style.chords, score, told_key=False, chords_per_bar=0)
    idioms = [choice.heard_as for _, choice in choices]
    if first is not None and first < score.start + score.metre.crotchets:
        return score.chords, idioms  # an upbeat is left bare
    chosen = [(max(at, score.start), choice.chord) for at, choice in choices]
    if len(score.voices) > 1:
        chosen = read_chords(score, full.notes, chosen)
    before_any = [(at, chord) for at, chord in chosen if first is None or at < score.chords[0][0]]
    return changes(before_any) + score.chords, idioms
