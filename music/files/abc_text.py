"""Text in ABC: its escapes, its comments and its lines of words."""

import html
import re
import unicodedata

_ACCENTS = dict(zip("`'^~\"cvuH=.;", "\u0300\u0301\u0302\u0303\u0308\u0327\u030c\u0306\u030b\u0304\u0307\u0328"))
_LETTERS: dict[str, str] = dict(zip(("ss", "AA", "aa", "AE", "ae", "OE", "oe", "/O", "/o"), "ßÅåÆæŒœØø"))
_ESCAPE = re.compile(
    rf"\\u(?P<code>(?![dD][89a-fA-F])[0-9a-fA-F]{{4}})|\\(?P<letter>{'|'.join(_LETTERS)})"
    rf"|\\(?P<accent>[{re.escape(''.join(_ACCENTS))}])(?P<base>[A-Za-z])|\\(?P<plain>\W|_)|(?P<entity>&#?\w{{2,8}};)"
)
_SYLLABLE = re.compile(r"(?P<text>(?:\\.|[^\s\\_*|-])+)(?P<hyphen>-)?|[_*|-]")
NEXT_BAR = "|"


def _unescaped(match: re.Match[str]) -> str:
    if match["code"]:
        return chr(int(match["code"], 16))
    if match["accent"]:
        return unicodedata.normalize("NFC", match["base"] + _ACCENTS[match["accent"]])
    return match["plain"] or _LETTERS.get(match["letter"]) or html.unescape(match["entity"])


def unescape(text: str) -> str:
    return _ESCAPE.sub(_unescaped, text)


def escape(text: str) -> str:
    """Text for a field, on one line."""
    marked = re.sub(r"[\\%]|&(?=#?\w+;)", r"\\\g<0>", re.sub("[\0-\x1f\ud800-\udfff]", " ", text))
    return "".join(c if c.isprintable() or ord(c) > 0xFFFF else f"\\u{ord(c):04x}" for c in marked)


def escape_syllable(text: str) -> str:
    marked = re.sub(r"[_*|-]", r"\\\g<0>", escape(text))
    return marked.replace("~", r"\u007e").replace(" ", "~")


def without_comment(line: str) -> str:
    if "%" not in line:
        return line
    # With its escapes blanked, the first % that is left starts the comment.
    start = line.replace("\\\\", "  ").replace("\\%", "  ").find("%")
    return line if start < 0 else line[:start]


def syllables(line: str) -> list[tuple[str, bool] | str | None]:
    """For each note a syllable and whether its word goes on, or None; or `NEXT_BAR`."""
    found: list[tuple[str, bool] | str | None] = []
    last = -1
    for match in _SYLLABLE.finditer(line):
        if match["text"]:
            text = " ".join(unescape(re.sub(r"(?<!\\)~", " ", match["text"])).split())
            last = len(found)
            found.append((text, bool(match["hyphen"])) if text else None)
            continue
        if match[0] == "-" and last >= 0 and isinstance(before := found[last], tuple):
            found[last] = (before[0], True)
        found.append(NEXT_BAR if match[0] == NEXT_BAR else None)
    return found
