"""What is reported while a tune is played: a key and an idiom that do not flicker."""

from typing import NamedTuple

import numpy as np

from .choices import hymn_odds, idiom_chances, key_chances
from .levels import IDIOMS

_SETTLING = 16  # beats in which the key follows the belief freely
KEY_ODDS = 12.0  # after that, how much likelier a new key must be than the reported one
_IDIOM_ODDS = 4.0
# Log odds. A tune is a hymn until they fall below the first, and is one again if they rise above the second.
NOT_A_HYMN = 0.0
A_HYMN_AGAIN = 2.5


class Report(NamedTuple):
    key: int = 0  # in `KEYS`
    idiom: int = IDIOMS.index("hymn")
    hymn: bool = True
    beats: int = 0  # heard with a note in them

    def after(self, keys: np.ndarray) -> Report:
        """The report once the belief (branches) has heard another beat."""
        settled = self.beats >= _SETTLING
        return Report(
            _kept(self.key, key_chances(keys), KEY_ODDS if settled else 1),
            _kept(self.idiom, idiom_chances(keys), _IDIOM_ODDS if settled else 1),
            bool(hymn_odds(keys) > (NOT_A_HYMN if self.hymn else A_HYMN_AGAIN)),
            min(self.beats + 1, _SETTLING),
        )


def _kept(reported: int, chances: np.ndarray, odds: float) -> int:
    best = int(chances.argmax())
    return best if chances[best] > odds * chances[reported] else reported
