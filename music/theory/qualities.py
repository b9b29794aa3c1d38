"""What follows a chord symbol's root, such as `m7`, `Δ9` or `7(b9,#11)`: its name and its notes."""

import re
from functools import lru_cache
from typing import NamedTuple

# Notes are places on the line of fifths above the root, so that they carry their spelling.
_PLAIN = {1: 0, 2: 2, 3: 4, 4: -1, 5: 1, 6: 3, 7: -2, 9: 2, 11: -1, 13: 3}
_SIGNS = {"": 0, "#": 1, "b": -1}


class Kind(NamedTuple):
    musicxml: str
    degrees: str  # above the root; a 7 is minor unless it is sharpened


KINDS = {
    "": Kind("major", "3 5"),
    "m": Kind("minor", "b3 5"),
    "dim": Kind("diminished", "b3 b5"),
    "aug": Kind("augmented", "3 #5"),
    "sus4": Kind("suspended-fourth", "4 5"),
    "sus2": Kind("suspended-second", "2 5"),
    "5": Kind("power", "5"),
    "6": Kind("major-sixth", "3 5 6"),
    "m6": Kind("minor-sixth", "b3 5 6"),
    "7": Kind("dominant", "3 5 7"),
    "maj7": Kind("major-seventh", "3 5 #7"),
    "m7": Kind("minor-seventh", "b3 5 7"),
    "mM7": Kind("major-minor", "b3 5 #7"),
    "m7b5": Kind("half-diminished", "b3 b5 7"),
    "dim7": Kind("diminished-seventh", "b3 b5 b7"),
    "9": Kind("dominant-ninth", "3 5 7 9"),
    "maj9": Kind("major-ninth", "3 5 #7 9"),
    "m9": Kind("minor-ninth", "b3 5 7 9"),
    # Players leave out a major third under an eleventh, and the eleventh from a thirteenth.
    "11": Kind("dominant-11th", "5 7 9 11"),
    "maj11": Kind("major-11th", "5 #7 9 11"),
    "m11": Kind("minor-11th", "b3 5 7 9 11"),
    "13": Kind("dominant-13th", "3 5 7 9 13"),
    "maj13": Kind("major-13th", "3 5 #7 9 13"),
    "m13": Kind("minor-13th", "b3 5 7 9 13"),
}
BY_MUSICXML = {kind.musicxml: name for name, kind in KINDS.items()}
ALTERED = ("b5", "#5", "b9", "#9")  # what `alt` stands for

_SYMBOLS = str.maketrans("♭♯−–△∆^°ºØ⁶⁷⁹", "b#--ΔΔΔooø679", "(), ")
_TRIADS = {
    "m": "minor|min|mi|m(?!a[j1679]|a$)|-(?!5)",
    "dim": "dim|o(?!mit)|d",
    "aug": r"aug|\+|a(?!dd|lt)",
    "ø": "ø",
}
_HEAD = re.compile(
    "(?:" + "|".join(f"({spellings})" for spellings in _TRIADS.values()) + ")?"
    r"(?P<major>/?(?:major|maj|ma(?!dd)|M|Δ))?(?P<number>6/?9|7/6|11|13|[245679])?"
)
_CHANGE = re.compile(
    r"/?(?:(?P<sus>sus[24]?)(?P<seventh>7|9|13)?|(?P<alt>alt)|(?P<no>no|omit)(?P<lacks>[135])(?:rd|th)?"
    r"|(?:add)?(?P<sign>[#b+-]?)(?P<degree>11|13|[245679])|(?P<aug>\+|aug)|(?P<major>maj7?|M7?|Δ7?))"
)


class Quality(NamedTuple):
    kind: str  # one of KINDS
    changes: tuple[str, ...] = ()  # such as `sus4`, `b9`, `add9` or `no3`

    def __str__(self) -> str:
        changes = "".join(self.changes)
        if self.kind in ("6", "m6") and self.changes[:1] == ("add9",):
            return self.kind + changes.replace("add", "/", 1)
        if set(ALTERED) <= set(self.changes):
            changes = "".join(change for change in self.changes if change not in ALTERED) + "alt"
        # Without brackets, the flat of C(b9) would belong to the C.
        needs_brackets = not self.kind and changes[:1] in ("#", "b")
        return f"({changes})" if needs_brackets else self.kind + changes

    @property
    def tones(self) -> tuple[int, ...]:
        """Its notes above the root, by importance: third, seventh, colours, plain fifth."""
        tones = [degree_of(text) for text in KINDS[self.kind].degrees.split()]
        named: list[tuple[int, int]] = []
        for change in self.changes:
            degree, sign = degree_of(change)
            if change.startswith("no"):
                tones = [tone for tone in tones if tone[0] != degree]
                continue
            replaced = {(3, 0), (3, -1)} if change.startswith("sus") else {(degree, 0)}
            if (degree, sign) == (13, -1):
                replaced.add((5, 0))  # they would be a semitone apart
            tones = [tone for tone in tones if tone not in replaced] + [(degree, sign)]
            named.append((degree, sign))

        def rank(tone: tuple[int, int]) -> tuple[bool, bool, bool, int]:
            essential = tone[0] in (3, 6, 7) or (tone[0] in (2, 4) and "sus" in str(self))
            return tone == (5, 0), not essential, tone not in named and tone[0] > 7, tone[0] * (-1) ** (tone[0] > 7)

        return tuple(_PLAIN[degree] + 7 * sign for degree, sign in sorted(tones, key=rank))


def degree_of(text: str) -> tuple[int, int]:
    """The degree that `b9` or `add4` names, and how many semitones it is sharpened by."""
    bare = text.lstrip("adsuno")
    return int(bare.lstrip("#b")), _SIGNS[bare.rstrip("0123456789")]


@lru_cache(1024)
def quality_of(text: str) -> Quality | None:
    """From any usual way of typing it. None if it is not one."""
    text = re.sub("(?i)maj|min|dim|aug|sus|add|alt|Mi|Ma(?![a-z])", lambda word: word[0].lower(), text)
    text = text.translate(_SYMBOLS).removeprefix("dom")
    head = _HEAD.match(text)
    assert head  # all its parts are optional
    triad = next((name for name, found in zip(_TRIADS, head.groups()) if found), "")
    major = bool(head["major"])
    number = head["number"] or ("7" if "Δ" in head[0] or triad == "ø" or (major and triad) else "")
    changes: list[str] = []
    at = head.end()
    while at < len(text):
        if not (change := _CHANGE.match(text, at)):
            return None
        at = change.end()
        if change["major"]:
            major = True
        number = number or change["seventh"] or "7" * bool(change["major"] or change["alt"])
        changes += _changes(change)
    return _simplest(triad, major, number, changes)


def _changes(change: re.Match[str]) -> list[str]:
    if change["sus"]:
        return ["sus2" if change["sus"] == "sus2" else "sus4"]
    if change["degree"]:
        sign = {"+": "#", "-": "b", "": "add"}.get(change["sign"], change["sign"])
        return [sign + change["degree"]]
    if change["no"]:
        return ["no" + change["lacks"]]
    return list(ALTERED) if change["alt"] else ["#5"] if change["aug"] else []


def _simplest(triad: str, major: bool, number: str, changes: list[str]) -> Quality | None:
    """One form for each chord: a kind, and the fewest changes to it."""
    shorthand = {
        "69": ("6", "add9"),
        "6/9": ("6", "add9"),
        "7/6": ("7", "add13"),
        "2": ("", "add9"),
    }
    shorthand |= {"4": ("", "add4" if triad else "sus4")} | ({"5": ("", "add5")} if triad else {})
    found = set(changes)
    if number in shorthand:
        number, change = shorthand[number]
        found.add(change)
    if not number and found & {"add7", "b7", "#7"}:
        number = "7"
        major = major or "#7" in found
    found -= {"add5", "add7", "b7", "#7"}
    major &= number not in ("", "5", "6")
    if number in ("9", "11", "13") and ((triad == "dim") or (major and triad in ("m", "ø"))):
        found |= {"add9", "add" + number}
        number = "7"
    if triad == "aug":
        triad = ""
        found.add("#5")
    elif triad == "ø" or (triad == "dim" and (major or number != "7")):
        triad = "m"
        found.add("b5")
    kind = triad + (("M" if triad else "maj") if major else "") + number
    for plain, change, named in _NAMED:
        if kind == plain and change in found:
            kind = named
            found.remove(change)
    order = sorted(found, key=lambda c: (c[0] != "s", c[0] == "n", degree_of(c), c))
    return Quality(kind, tuple(order)) if kind in KINDS else None


# A kind and a change that together have a name of their own.
_NAMED = (
    ("m", "b5", "dim"),
    ("m7", "b5", "m7b5"),
    ("", "sus4", "sus4"),
    ("", "sus2", "sus2"),
    ("", "#5", "aug"),
)
