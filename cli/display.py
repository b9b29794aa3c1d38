"""Progress and tables in a terminal."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `main` needs this file even when numpy cannot load
    from ..support.workers import Progress


def printable(text: object) -> str:
    return "".join(c if c.isprintable() else "?" for c in str(text))


def report_skipped(causes: Sequence[str]) -> None:
    for cause in causes:
        print("Skipped", printable(cause), file=sys.stderr)


@contextlib.contextmanager
def progress() -> Iterator[Progress]:
    """Bars in a terminal; a line for each quarter in a log."""
    if not sys.stderr.isatty():

        def line(task: str, done: int, total: int) -> None:
            if done * 4 // total > (done - 1) * 4 // total and (total > 8 or done == total):
                print(f"{task}: {done} of {total}", file=sys.stderr)

        yield line
        return
    from rich.console import Console
    from rich.progress import Progress as Bars

    tasks = {}
    with Bars(console=Console(stderr=True)) as bars:

        def bar(task: str, done: int, total: int) -> None:
            if task not in tasks:
                tasks[task] = bars.add_task(task)
            bars.update(tasks[task], completed=done, total=total)

        yield bar


def table(
    title: str,
    header: Sequence[str],
    rows: Sequence[Sequence[object]],
    digits: int = 3,
    aligned: bool = True,
) -> None:
    """Aligned for reading, and also Markdown."""
    cells = [[f"{v:.{digits}f}" if isinstance(v, float) else printable(v) for v in row] for row in (header, *rows)]
    widths = [max(3, *map(len, column)) if aligned else 3 for column in zip(*cells)]
    print(f"\n{printable(title)}\n")
    for row in (cells[0], ["-" * width for width in widths], *cells[1:]):
        print("| " + " | ".join(cell.ljust(width) for cell, width in zip(row, widths)) + " |")
