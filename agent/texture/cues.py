"""Between the stages' values and the voice layers' tokens and sixteenths."""

from dataclasses import replace

from ...models.voices import cues
from ...models.voices.cues import FREE, Cue, ahead_of
from ...models.voices.ensemble import Tokens
from ...models.voices.memory import HELD, RESTING, STRUCK, UNHEARD, held, pitch_of, tokens_of
from ...music import STEPS, VOICES, Grid
from ...music.grid import step_of
from ...music.score import SOPRANO
from ..harmony.piece import LEGATO, Passage, Piece
from ..values import Tone, Tones

_LOOK_AHEAD = 8  # steps of a returning melody that the other voices are told of


def token_of(tone: Tone | None, absent: int = UNHEARD) -> int:
    return absent if tone is None else tone.pitch + (STRUCK if tone.struck else HELD)


def tones_of(tokens: Tokens, given: Tokens, entering: tuple[int, ...] = ()) -> Tones:
    return tuple(
        Tone(pitch_of(token), token >= STRUCK or voice in entering, token == wanted) if token >= HELD else None
        for voice, (token, wanted) in enumerate(zip(tokens, given))
    )


class CueSheet:
    """A piece as a cue for each sixteenth, with what has been played of it."""

    def __init__(self, piece: Piece) -> None:
        self.piece = piece
        self.played: list[Tokens] = []
        self._first = step_of(piece.start)
        self.returns = self._sources(piece.returns)  # step: the earlier step whose melody it takes
        self._repeats = self._sources(piece.repeats)  # and whose every voice
        self.daring = {self._step(phrase.start): phrase.daring for phrase in piece.phrases}
        self.cues = self._cues()
        if piece.score.voices:
            self._add_given_voices()
        self._close_first_passes()
        self._mark_new_strains()
        if piece.rests:
            self._add_rests()

    def coming(self, steps: int) -> list[Cue]:
        played = self.played
        coming = self.cues[len(played) : len(played) + steps]
        for n, cue in enumerate(coming):
            if (source := self.returns.get(cue.step)) is not None:
                coming[n] = cue._replace(given=(played[source][SOPRANO], *FREE[1:]))
                if cue.step + _LOOK_AHEAD in self.returns and source + _LOOK_AHEAD < len(played):
                    tune = [tokens[SOPRANO] for tokens in played[source : source + _LOOK_AHEAD + 1]]
                    coming[n] = coming[n]._replace(lead=SOPRANO, ahead=ahead_of(tune, 0))
            elif (source := self._repeats.get(cue.step, len(played))) < len(played):
                tokens = played[source]
                if self._repeats.get(cue.step - 1) != source - 1:  # nothing is held over a repeat sign
                    tokens = tuple(STRUCK + pitch_of(token) if token >= HELD else token for token in tokens)
                coming[n] = cue._replace(given=tuple(t if g == UNHEARD else g for t, g in zip(tokens, cue.given)))
        return coming

    def _step(self, time: float) -> int:
        return round(time * STEPS) - self._first

    def _sources(self, passages: tuple[Passage, ...]) -> dict[int, int]:
        return {
            self._step(again) + n: self._step(first) + n
            for first, again, length in passages
            for n in range(round(length * STEPS))
        }

    def _cues(self) -> list[Cue]:
        piece = self.piece
        changes = {max(self._step(at), 0) for at, _ in piece.score.chords}
        found = []
        for planned in piece.phrases:
            start, arrival, end = map(self._step, planned[:3])
            phrase = cues.Phrase(start, arrival, end, planned.cadence, planned.final)
            for step in range(max(start, 0), end):
                time = piece.start + step / STEPS
                metre, place = piece.bar_at(time)
                chord = piece.chord_at(time)
                is_new = chord is not None and step in changes
                key = piece.score.key_at(time)
                found.append(Cue(metre, step_of(place), key, phrase, step, chord=chord, new_chord=is_new))
        found[0] = found[0]._replace(chord=found[0].chord or piece.opening)
        return found

    def _add_given_voices(self) -> None:
        """Their whole future is known."""
        score = self.piece.score
        tokens = tokens_of(Grid.of(score, legato=LEGATO, span=(self.piece.start, self.piece.end)))
        lines = {voice: tokens[:, voice].tolist() for voice in map(VOICES.index, score.voices)}
        lingering = [cue.step for cue in self.cues if cue.phrase and cue.step > cue.phrase.arrival]
        for line in lines.values():  # the chord that ends a phrase is held through the rest that follows it
            for step in lingering:
                if line[step] == RESTING:
                    line[step] = held(line[step - 1])
        lead = min(lines)
        for step, cue in enumerate(self.cues):
            given = tuple(lines[voice][step] if voice in lines else UNHEARD for voice in range(4))
            self.cues[step] = cue._replace(given=given, lead=lead, ahead=ahead_of(lines[lead], step))

    def _mark_new_strains(self) -> None:
        """A strain ends with a perfect cadence. One that follows is new, unless its melody returns."""
        for phrase in self.piece.phrases[:-1]:
            end = self._step(phrase.end)
            if phrase.cadence and phrase.cadence.perfect and end > 0 and end not in self.returns:
                self.cues[end - 1] = self.cues[end - 1]._replace(before_new_strain=True)

    def _add_rests(self) -> None:
        piece = self.piece
        resting = [piece.resting_at(piece.start + cue.step / STEPS) for cue in self.cues]
        for step, cue in enumerate(self.cues):
            now = resting[step]
            before = resting[max(step - 1, 0)]
            next_beat = resting[min(step + cue.metre.beat - cue.place % cue.metre.beat, len(resting) - 1)]
            entering = tuple(voice for voice in before if voice not in now)
            leaving = tuple(voice for voice in next_beat if voice not in now)
            self.cues[step] = cue._replace(resting=now, entering=entering, leaving=leaving)

    def _close_first_passes(self) -> None:
        """If the piece ends within a repeat, the first time through must close as the last does."""
        for passage in reversed(self.piece.repeats):
            again = self._step(passage.again)
            end = self._step(passage.again + passage.length)
            shift = again - self._step(passage.first)
            for cue in self.cues[again:end]:
                if (phrase := cue.phrase) and phrase.final and phrase.arrival < end:
                    times = {name: getattr(phrase, name) - shift for name in ("start", "arrival", "end")}
                    earlier = cue.step - shift
                    self.cues[earlier] = self.cues[earlier]._replace(phrase=replace(phrase, **times))
