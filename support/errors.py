"""The one error that users see."""

from collections.abc import Iterable
from difflib import get_close_matches


class RipienoError(ValueError):
    """Bad input. The message names the cause, and is fit to show as it is."""


def quoted(value: object) -> str:
    """Users' text made safe for a message: escaped, on one line, and short."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def unknown(what: str, name: object, known: Iterable[str]) -> RipienoError:
    """An error for a name that is not among `known`, with the nearest one that is."""
    names = {k.lower(): k for k in known}
    near = get_close_matches(str(name)[:60].lower(), names, n=1)
    listed = ", ".join(names.values())
    hint = f"did you mean {names[near[0]]!r}?" if near else f"choose from {listed}"
    return RipienoError(f"unknown {what} {quoted(name)}: {hint}")
