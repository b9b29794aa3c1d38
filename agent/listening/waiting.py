"""How long a beat should wait for the player's note.

Waiting is right if the note is only late, and wrong if they are holding one over the beat. So the beat goes at the
moment that is likeliest to be heard as together with theirs.
"""

import numpy as np

from ...music.analysis.follower import Outlook

_TOGETHER = 0.07  # seconds within which two beats are heard as one
_TICK = 0.01  # seconds between the moments that are weighed
_LONGEST = 0.6  # seconds
_MOST = 0.7  # of a beat
_IMPATIENCE = 0.03  # what a second's wait must add to the chance of being together


def best_wait(outlook: Outlook, due: float, beat: float) -> float:
    """Seconds after the beat is `due`. A beat lasts so many seconds."""
    waits = np.arange(0, min(_LONGEST, _MOST * beat), _TICK)
    margin = round(_TOGETHER / _TICK)
    reached = outlook.reached(due + _TICK * np.arange(-margin, len(waits) + margin))
    not_too_soon = reached[2 * margin :]
    too_late = reached[: len(waits)]
    # A note on the beat brings the beat with it, so only a beat with none can be too late.
    together = not_too_soon - (1 - outlook.has_note) * too_late
    return float(waits[(together - _IMPATIENCE * waits).argmax()])
