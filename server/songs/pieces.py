"""A song crosses from one process to the other in pieces.

No other thread runs while a message is unpacked, and a whole song can take 15 ms.
"""

from dataclasses import replace
from typing import Any

_PIECES = 50  # at most, for each of a song's tuples


def send(link: Any, answer: Any) -> None:
    """A song, or the text that says why there is none."""
    if isinstance(answer, str):
        link.send(answer)
        return
    tuples = {name: value for name, value in vars(answer).items() if type(value) is tuple}
    link.send(replace(answer, **dict.fromkeys(tuples, ())))
    for name, items in tuples.items():
        size = len(items) // _PIECES + 1
        for start in range(0, len(items), size):
            link.send((name, items[start : start + size]))
    link.send(None)


def receive(link: Any) -> Any:
    """It waits, so keep it off the loop."""
    answer = link.recv()
    if isinstance(answer, str):
        return answer
    lists: dict[str, list[Any]] = {}
    for name, items in iter(link.recv, None):
        lists.setdefault(name, []).extend(items)
    return replace(answer, **{name: tuple(items) for name, items in lists.items()})
