"""What a texture makes of the chords that were chosen for it. Chords that somebody gave are left as they are."""

from dataclasses import replace
from functools import lru_cache

from ...music import Chord, Key
from ...music.theory.chords import mask_of
from .composer import home_chord
from .piece import Piece
from .progression import Chords, changes

IDIOMS = {"chorale": "hymn", "oompah": "dance", "drone": "dance"}  # in which chords are drawn; or else as for a song


@lru_cache(512)
def coloured(texture: str, chord: Chord, key: Key) -> Chord:
    """A drone is the open fifth on the tonic. A walking bass has sevenths over it, or sixths where one would rub."""
    if texture == "drone":
        return Chord.on(key.tonic, "5")
    if texture != "walking" or chord.quality not in ("", "m") or chord.bass != chord.root:
        return chord
    has_seventh = (chord.root + 10) % 12 in key.scale
    if chord.quality == "m":
        return Chord.on(chord.root, "m7") if has_seventh else chord
    return Chord.on(chord.root, "7" if has_seventh else "6")


def coloured_all(texture: str, piece: Piece, chords: Chords) -> Chords:
    return changes([(at, chord and coloured(texture, chord, piece.score.key_at(at))) for at, chord in chords])


def for_texture(texture: str, piece: Piece) -> Piece:
    """Over a drone or a pedal point the tune keeps chords of its own, which stay within the key."""
    chords = piece.score.chords
    if texture != "drone" and not piece.scene.pedal:
        return replace(piece, score=replace(piece.score, chords=coloured_all(texture, piece, chords)))
    key = piece.score.key
    implied: list[tuple[float, Chord]] = []
    for at, chord in chords:
        is_foreign = not chord or chord.mask & ~mask_of(key.scale)
        implied.append((at, chord if chord and not is_foreign else implied[-1][1] if implied else home_chord(key)))
    if texture == "drone":
        sounded = coloured_all(texture, piece, chords)
    else:
        lifted = piece.phrases[-1].start  # so that the bass can make the last cadence
        held = [(at, Chord.on(chord.root, chord.quality or "", key.tonic)) for at, chord in implied if at < lifted]
        implied = [*implied[: len(held)], *((at, chord) for at, chord in chords if chord and at >= lifted)]
        sounded = changes([*held, *implied[len(held) :]])
    return replace(piece, score=replace(piece.score, chords=sounded), implied=changes(implied))
