"""Which keys are down, on every input, and which of them are the melody."""

from ..music.score import BASS

TOGETHER = 0.06  # seconds within which notes are one chord
MAX_KEYS = 512


class Keyboard:
    def __init__(self) -> None:
        self.held: dict[tuple[str, int], int | None] = {}  # (source, pitch): its voice; None in the left hand
        self.sustained: dict[tuple[str, int], int | None] = {}  # up, but kept sounding by the pedal
        self._pedals: set[str] = set()
        self._latest: dict[int, tuple[float, int]] = {}  # by voice: when its melody note came, and its pitch

    def press(self, time: float, pitch: int, voice: int | None, source: str) -> bool:
        """Whether this is a new melody note: the newest key, or of keys struck together the outermost."""
        if len(self.held) >= MAX_KEYS:
            del self.held[next(iter(self.held))]
        self.held[source, pitch] = voice
        self.sustained.pop((source, pitch), None)
        if voice is None:
            return False
        when, melody = self._latest.get(voice, (-1e9, pitch))
        if time - when < TOGETHER and (pitch >= melody if voice == BASS else pitch <= melody):
            return False
        self._latest[voice] = (time, pitch)
        return True

    def release(self, pitch: int, source: str) -> None:
        if (source, pitch) in self.held:
            voice = self.held.pop((source, pitch))
            if source in self._pedals:
                self.sustained[source, pitch] = voice

    def pedal(self, down: bool, source: str) -> None:
        if down:
            self._pedals.add(source)
        else:
            self._pedals.discard(source)
            self.sustained = {key: voice for key, voice in self.sustained.items() if key[0] != source}

    def let_go(self, source: str, gone: bool) -> None:
        for _, pitch in [key for key in self.held if key[0] == source]:
            self.release(pitch, source)
        if gone:
            self.pedal(False, source)

    def sounds(self, voice: int | None) -> bool:
        return voice in self.held.values() or voice in self.sustained.values()

    def left_hand(self) -> list[int]:
        return [pitch for (_, pitch), voice in self.held.items() if voice is None]

    def forget(self, voice: int | None) -> None:
        """These keys are taken to be stuck, or their releases lost."""
        self.held = {key: v for key, v in self.held.items() if v != voice}
        self.sustained = {key: v for key, v in self.sustained.items() if v != voice}
