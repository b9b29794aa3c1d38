"""What the band is given at each step of a song: the chord, the written tune, and a texture for each verse."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any

from ...music import STEPS, Chord, Key
from ...music.score import SOPRANO, TINY
from ..harmony.piece import Scene
from ..listening.listener import WINDOWS
from ..pitch import into_range
from ..texture.suiting import Traits, suited
from ..values import NO_TONES, Heard, Hold, KeyAndChord, Onset, SongStep, Tone
from .route import Route

# The verses between the first and the last take these in turn.
_BETWEEN = (
    Scene(loudness=(-6, -6), density=-0.25, register=-1),
    Scene(density=0.15, register=1),
    Scene(loudness=(-3, -3), density=-0.1),
)
_FIRST = Scene()
_LAST = Scene(loudness=(6, 6), density=0.25)
# Under `auto`, every other one of them has another texture too, which must still give a soloist the beat.
_CONTRAST = {"chorale": "arpeggio", "arpeggio": "chorale", "pad": "chorale", "oompah": "arpeggio"}
_SAMPLE = 48  # notes or chords, by which a texture is chosen
_BRISK = 0.55  # seconds to a beat, under which a chart is a dance
_NOTES_AHEAD = 16  # that the backing stays under
_HOLDING = ("chorale", "pad", "drone")  # textures that may not show the beat


@lru_cache(1024)
def _transposed(chord: Chord, written: object, semitones: int) -> Chord:
    return chord.transposed(semitones)  # equal chords may be spelt differently


class Arranger:
    def __init__(self, route: Route, settings: Mapping[str, Any]) -> None:
        self._route = route
        self._song = route.song
        self._settings = settings
        self.shift = 0  # semitones from the written tune to the player's
        self.texture = "chorale"
        self.scene = _FIRST
        self._suited = "chorale"

    @property
    def _key_shift(self) -> int:
        return (self.shift + 6) % 12 - 6

    @property
    def key(self) -> Key | None:
        key = self._song.key_at(self._route.at)
        return key.transposed(self._key_shift) if key and self._key_shift else key

    def take_key(self) -> None:
        """From the settings. A major key stands for its relative minor too, and the other way round."""
        written = self._song.key_at(self._song.start)
        self.shift = 0
        if written and self._settings["key"] != "auto":
            wanted = Key.parse(self._settings["key"])
            fifths = wanted.sharps - written.sharps
            self.shift = wanted.tonic - written.tonic if wanted.mode == written.mode else 7 * fifths
            self.shift = self._key_shift

    def suit(self, period: float, swing: float, *, has_left_hand: bool) -> None:
        """Choose the texture, for a crotchet of so many seconds."""
        route = self._route
        song = self._song
        metre = route.bar.metre
        chords = [chord for chord in song.chords[:_SAMPLE] if chord]
        beat = period * metre.beat / STEPS
        if tune := song.tune:
            first = max(min(tune.index_at(route.at / STEPS), len(tune) - _SAMPLE), 0) * (route.intro == 0)
            gaps = [(later - at) * period for at, later in pairwise(tune.positions[first : first + _SAMPLE])]
            self._suited = suited(Traits(gaps, metre, beat, swing, song.idioms, chords, has_left_hand), self._suited)
        else:
            self._suited = suited(Traits((), metre, beat, swing, ("dance" if beat < _BRISK else "song",), chords))
        is_between = bool(tune) and route.verse > 1 and not route.is_last_verse
        is_last = bool(tune) and route.verse > 1 and route.is_last_verse
        self.scene = _BETWEEN[(route.verse - 2) % len(_BETWEEN)] if is_between else _LAST if is_last else _FIRST
        self.texture = self._settings["texture"]
        if self.texture == "auto":
            self.texture = (
                _CONTRAST.get(self._suited, self._suited) if is_between and route.verse % 2 == 0 else self._suited
            )

    def chord(self, written: Chord) -> Chord:
        return _transposed(written, written.written, self._key_shift)

    def step(self, position: float, plays_tune: bool, solo: int | None, given: Chord | None) -> SongStep:
        """For the pulse's `position`. `solo` is the last note of a player who is improvising."""
        route = self._route
        song = self._song
        bar = route.bar
        written = route.chord()
        coming = () if given else tuple((position + n / STEPS, self.chord(chord)) for n, chord in route.coming())
        is_held = route.is_at_the_close or self._is_under_fermata()
        ends = bisect_right(song.phrase_ends, route.at)
        turning = ends < len(song.phrase_ends) and song.phrase_ends[ends] <= bar.start + bar.metre.bar
        chord = given or (written and self.chord(written))
        harmony = KeyAndChord(self.key, chord, Hold.FINAL if is_held else Hold.FIRM, "", coming, turning)
        heard = Heard(NO_TONES, (SOPRANO,), 0.0, is_written=True)
        tune = None
        if solo is not None:
            heard = heard._replace(parts=_part(solo, struck=False), lowest=solo)
        elif (index := song.note_at(route.at)) is not None:
            heard, tune = self._written(
                heard, index, position, coming[0][0] - position if coming else bar.metre.crotchets
            )
        marks_beat = self._marks_beat(is_solo=solo is not None or song.tune is None)
        return SongStep(heard, harmony, tune if plays_tune else None, self.scene.loudness[0], marks_beat)

    def _marks_beat(self, *, is_solo: bool) -> bool:
        """An intro's last bar must give the tempo, a soloist needs the bar lines, and the last chord is struck."""
        route = self._route
        metre = route.bar.metre
        if route.is_at_the_close:
            return True
        if 0 < route.intro <= metre.bar:
            return route.place % metre.beat == 0 and self.texture in _HOLDING
        return is_solo and route.place == 0 and self.texture == "chorale"

    def _is_under_fermata(self) -> bool:
        at = self._route.at / STEPS
        fermatas = self._song.fermatas
        passed = bisect_left(fermatas, (at + TINY, 0))
        return passed > 0 and at < fermatas[passed - 1][1] - TINY

    def _written(self, heard: Heard, index: int, position: float, chord_lasts: float) -> tuple[Heard, Tone | None]:
        """The backing goes under the tune as it is written, whatever slips the player makes."""
        song = self._song
        at = self._route.at
        tune = song.tracks[0]
        pitch = tune.tops[index] + self.shift
        is_struck = song.note_at(at - 1) != index
        is_resting = not is_struck and song.releases[index] < at / STEPS + TINY and not self._route.is_at_the_close
        last = min(max(tune.index_at(at / STEPS + chord_lasts), index + 1), index + _NOTES_AHEAD)
        following = tune.positions[index + 1] if index + 1 < len(tune) else song.end / STEPS
        heard = heard._replace(
            parts=_part(pitch, struck=is_struck),
            onsets=(Onset(pitch, position),) * is_struck,
            resting=is_resting,
            lowest=min(tune.tops[index:last]) + self.shift,
            until=position + following - at / STEPS,
        )
        return heard, None if is_resting else Tone(tune.tops[index] + self._key_shift, is_struck, exact=True)


def _part(pitch: int, *, struck: bool) -> tuple[Tone | None, ...]:
    return Tone(into_range(pitch, *WINDOWS[SOPRANO]), struck), *NO_TONES[1:]
