"""One long sequence as a batch of short ones, since a Python loop is slow and a batch is quick.

Most models forget where they started. So each chunk takes a run-up from any state, and an answer stands only
if every run-up ends in the very message that the chunk before it had there. Otherwise these return None.
"""

import numpy as np

from .trellis import Chain, Packed, Trellis, log

LONG = 4000
_CHUNK = 384
_RUN_UP = 64


def _chunked(
    chain: Chain, outputs: np.ndarray, inputs: np.ndarray, run_out: int
) -> tuple[Trellis, np.ndarray, np.ndarray]:
    """The trellis; the row that stands for each step; and the run-ups' rows for the step before each cut."""
    cuts = np.arange(0, len(outputs), _CHUNK)
    spans = [slice(max(at - _RUN_UP, 0), at + _CHUNK + run_out) for at in cuts.tolist()]
    data = Packed([outputs[span] for span in spans], [inputs[span] for span in spans])
    trellis = Trellis(chain, data)
    trellis.start[np.arange(data.first) != data.rows[0]] = 1
    begins = data.starts + _RUN_UP * (cuts > 0)
    steps = np.arange(len(outputs))
    return trellis, data.rows[begins[steps // _CHUNK] + steps % _CHUNK], data.rows[begins[1:] - 1]


def long_score(chain: Chain, outputs: np.ndarray, inputs: np.ndarray) -> float | None:
    trellis, rows, run_ups = _chunked(chain, outputs, inputs, 0)
    alpha, scale = trellis.forward()
    agreed = np.allclose(alpha[rows[_CHUNK - 1 : -1 : _CHUNK]], alpha[run_ups], 1e-12, 0)
    return float(log(scale[rows]).sum()) if agreed else None


def long_path(chain: Chain, outputs: np.ndarray, inputs: np.ndarray) -> np.ndarray | None:
    """Chunks also run on past their ends, and the paths back must meet at each cut."""
    trellis, rows, run_ups = _chunked(chain, outputs, inputs, _RUN_UP)
    (best, path) = trellis.viterbi()
    ends = rows[_CHUNK - 1 : -1 : _CHUNK]
    if np.isinf(best[rows].max(axis=1)).any() or (path[ends] != path[run_ups]).any():
        return None
    ours, theirs = (best[at] - best[at].max(axis=1, keepdims=True) for at in (ends, run_ups))
    return path[rows] if np.allclose(ours, theirs, 0, 1e-10) else None
