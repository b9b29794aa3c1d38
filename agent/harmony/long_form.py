"""What to play next, alone: a piece in the texture that was asked for, or the next section of an arc."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...models.arcs import OPENS_ARC, SECTIONS, Section, arc_model
from ...music import Key, Metre, Mode
from ...music.score import BASS, SOPRANO
from ..parameters import ranges_of
from .composer import Composer
from .piece import Piece, Scene
from .square import square_piece
from .themes import Themes

_INITIALS = "SATB"
_TUNELESS = ("chorale", "pad", "imitation")  # the first has its own, and the others need none
_MODES = (Mode.DORIAN, Mode.DORIAN, Mode.MIXOLYDIAN, Mode.MIXOLYDIAN, Mode.LYDIAN, Mode.PHRYGIAN)
_LOUDNESS = (-28.0, 26.0)  # velocity added, from no energy to all
_DENSITY = (-0.25, 0.22)
_REGISTERS = (-1, 0, 0, 1)
_SILENCE = (3.0, 7.0)  # seconds between arcs
_ENTRY_BARS = 2  # between voices that come in one by one
_ENTRY_ORDERS = ((BASS, 2, 1, SOPRANO), (SOPRANO, BASS, 1, 2))


class Request(NamedTuple):
    key: Key
    metre: Metre
    place: int | None  # the sixteenth in the bar, if it must start at once
    step: float  # seconds
    is_bored: bool  # whether the novelty layers learnt less from the last piece than they had been
    texture: str


def _one_of[T](choices: tuple[T, ...], rng: np.random.Generator) -> T:
    return choices[rng.integers(len(choices))]


def _between(ends: tuple[float, float], share: float) -> float:
    return ends[0] + share * (ends[1] - ends[0])


class LongForm:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self.restart()

    def restart(self) -> None:
        self.themes = Themes()
        self.reopen()

    def reopen(self) -> None:
        """The next piece is the first. Themes are kept."""
        self._arcs = arc_model().filter()
        self._begun = False
        self._section: int | None = None
        self._loudness = 0.0  # at which the last piece ended

    def next_piece(self, composer: Composer, request: Request, rng: np.random.Generator) -> Piece:
        texture = request.texture
        is_learnt = composer.network.learnt  # the thesis's networks are chosen to be heard, and only in the chorale
        has_opened = self._section is not None or (self._begun and request.place is None)
        if texture == "auto" and has_opened and is_learnt:
            return self._next_section(composer, request, rng)
        self._begun |= texture == "auto"
        texture = "chorale" if texture == "auto" else texture  # it opens with all four voices, to show the room
        scene = Scene(texture, None if texture in _TUNELESS else SOPRANO)
        return replace(self._piece(composer, request, texture, rng), scene=scene)

    def _piece(
        self, composer: Composer, request: Request, texture: str, rng: np.random.Generator, *, brief: bool = False
    ) -> Piece:
        key, metre, place, step, *_ = request
        novelty = self._settings["novelty"]
        is_learnt = texture in ("chorale", "pad") or (composer.style.strains and composer.network.learnt)
        if brief or not is_learnt:
            return square_piece(key, metre, place, step, novelty, rng, brief=brief)
        piece = composer.compose(key, metre, place, novelty, rng)
        return piece if texture == "chorale" else replace(piece, rests=())  # the others have their own ways of resting

    def _next_section(self, composer: Composer, request: Request, rng: np.random.Generator) -> Piece:
        before = self._section
        if self._section is None or request.place is None:  # a piece that a setting cut short is not over
            self._section = self._arcs.step(int(request.is_bored), np.ones(len(SECTIONS)), rng)
        section = SECTIONS[self._section]
        opens = OPENS_ARC[self._section] and self._section != before
        texture = _one_of(section.textures, rng)
        voices = [_INITIALS.index(initial) for initial in _one_of(section.voices, rng)]
        if section.modal and self._settings["key"] == "auto" and request.place is None:
            request = request._replace(key=Key.from_signature(request.key.sharps, _one_of(_MODES, rng)))
        theme = self._theme(request, rng) if section.device == "return" else None
        is_brief = section.device != "theme" and texture != "imitation" and (len(voices) < 3 or section.energy < 0.2)
        piece = theme or self._piece(composer, request, texture, rng, brief=is_brief)
        sings = texture not in _TUNELESS or (texture == "pad" and (len(voices) < 3 or theme is not None))
        loudness = _between(_LOUDNESS, section.energy)
        scene = Scene(
            texture,
            tune=voices[0] if sings else None,
            loudness=(loudness if opens else (self._loudness + 2 * loudness) / 3, loudness),
            density=_between(_DENSITY, section.energy),
            register=0 if theme else _one_of(_REGISTERS, rng),
            silence=_between(_SILENCE, rng.random()) * opens,
            pedal=section.device == "pedal",
            is_section=True,
            is_theme=section.device == "theme",
        )
        self._loudness = loudness
        return replace(piece, scene=scene, rests=_rests(piece, section, voices, rng) or piece.rests)

    def _theme(self, request: Request, rng: np.random.Generator) -> Piece | None:
        if request.place is not None or rng.random() < self._settings["novelty"] ** 2:
            return None
        key = None if self._settings["key"] == "auto" else request.key
        return self.themes.recall(key, request.metre, ranges_of(self._settings)[SOPRANO], rng)


def _rests(
    piece: Piece, section: Section, voices: list[int], rng: np.random.Generator
) -> tuple[tuple[float, tuple[int, ...]], ...]:
    def without(playing: list[int]) -> tuple[int, ...]:
        return tuple(voice for voice in range(4) if voice not in playing)

    if section.device != "entries":
        return ((piece.start, without(voices)),) if without(voices) else ()
    order = [voice for voice in _one_of(_ENTRY_ORDERS, rng) if voice in voices]
    bar = piece.score.metre.crotchets
    apart = bar * max(min(_ENTRY_BARS, (piece.end - piece.start) / bar // (2 * len(order))), 1)
    first = piece.start - piece.start % bar
    return tuple((max(first + n * apart, piece.start), without(order[: n + 1])) for n in range(len(order)))
