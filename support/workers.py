"""Slow work spread over other processes."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any

Progress = Callable[[str, int, int], None]  # what is being done, how many are done, of how many


_MAX_PROCESSES = 8
_JOBS_EACH = 8  # the fewest that pay for starting a process


def quiet(task: str, done: int, total: int) -> None:
    """Progress that nobody watches."""


def _within[A, B](folder: str, work: Callable[[A], B], job: A) -> B:
    """A worker is kept from one call to the next, and may have started in another folder."""
    os.chdir(folder)
    return work(job)


def spread[A, B](
    work: Callable[[A], B],
    jobs: Sequence[A],
    task: str,
    progress: Progress = quiet,
) -> Iterator[B]:
    """Do `work` on each job, in order; on every core, if enough jobs pay for starting processes."""
    from joblib import Parallel, cpu_count, delayed

    processes = max(min(cpu_count(), _MAX_PROCESSES, len(jobs) // _JOBS_EACH), 1)
    pool = Parallel(processes, return_as="generator", max_nbytes=None)
    results: Any = pool(delayed(_within)(os.getcwd(), work, job) for job in jobs)
    for done, result in enumerate(results, 1):
        progress(task, done, len(jobs))
        yield result
