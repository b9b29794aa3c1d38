"""The General MIDI instruments that suit each texture. Programs count from 1, as the standard lists them."""

from collections.abc import Mapping
from typing import Any

from ..music import VOICES
from ..music.score import PIANO

_CHURCH_ORGAN = 20
_REED_ORGAN = 21
_ACOUSTIC_BASS = 33
_VIOLIN = 41
_CELLO = 43
_HARP = 47
_STRINGS = 49
_HORN = 61
_ALTO_SAX = 66
_OBOE = 69
_BASSOON = 71
_CLARINET = 72
_FLUTE = 74

# From soprano to bass. Held notes need an instrument that sustains, and short chords one with a quick attack.
_BANDS = {
    "chorale": (_CHURCH_ORGAN, _CHURCH_ORGAN, _CHURCH_ORGAN, _CHURCH_ORGAN),
    "pad": (_FLUTE, _STRINGS, _STRINGS, _STRINGS),
    "drone": (_OBOE, _REED_ORGAN, _REED_ORGAN, _CELLO),
    "oompah": (_VIOLIN, PIANO, PIANO, _ACOUSTIC_BASS),
    "arpeggio": (_FLUTE, _HARP, _HARP, _HARP),
    "walking": (_ALTO_SAX, PIANO, PIANO, _ACOUSTIC_BASS),
    "imitation": (_OBOE, _CLARINET, _HORN, _BASSOON),  # four colours, so that each entry is heard
}
_PARAMETERS = {voice: f"{voice}_program" for voice in VOICES}


def programs_for(texture: str, settings: Mapping[str, Any], own: Mapping[str, int] | None = None) -> dict[str, int]:
    """Each voice's program: its parameter's, or else a given line's `own`, or else the texture's.

    `auto` has the chorale's.
    """
    suggested = dict(zip(VOICES, _BANDS.get(texture, _BANDS["chorale"]))) | dict(own or {})
    return {voice: settings.get(name) or suggested[voice] for voice, name in _PARAMETERS.items()}
