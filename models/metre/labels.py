"""What the metre model tells apart: each quaver of four metres, and the length of a beat."""

import numpy as np

from ...music import Metre

# Every duple tune counts as 4/4 with its running notes as quavers, since those are what swing.
METRES = (Metre(4, 4), Metre(3, 4), Metre(6, 8), Metre(9, 8))
QUAVER = 2  # steps
FIRST_PLACE = np.cumsum([0, *(metre.bar // QUAVER for metre in METRES)]).tolist()  # of each metre, among the outputs
NO_PULSE = FIRST_PLACE.pop()
PLACES = NO_PULSE + 1
LOG_BEATS = np.linspace(np.log(0.2), np.log(1.6), 27)  # the beat's length in seconds, 8% apart
OUTPUTS = PLACES + len(METRES) * len(LOG_BEATS)  # the places, and then a beat's length in each metre
