"""Slow work spread over other processes."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from typing import TypeVar

from threadpoolctl import threadpool_limits

A = TypeVar("A")
B = TypeVar("B")
Progress = Callable[[str, int, int], None]  # what is being done, how many are done, of how many


def quiet(task: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


def spread(work: Callable[[A], B], jobs: Sequence[A], task: str, progress: Progress = quiet) -> Iterator[B]:
    """`work` on each job, in order, on every core."""
    workers = min(os.cpu_count() or 1, 8, len(jobs) // 4)
    if workers < 2:
        yield from _counted(map(work, jobs), len(jobs), task, progress)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _one_thread)
    try:
        yield from _counted(pool.map(work, jobs), len(jobs), task, progress)
    finally:
        pool.shutdown(cancel_futures=True)


def _one_thread() -> None:
    threadpool_limits(1)


def _counted(results: Iterator[B], total: int, task: str, progress: Progress) -> Iterator[B]:
    for done, result in enumerate(results, 1):
        progress(task, done, total)
        yield result
