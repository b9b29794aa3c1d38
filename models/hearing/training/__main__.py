"""Making the shipped network: `python -m ripieno.models.hearing.training DATA`. DATA holds the folder `audio`."""

import sys
from pathlib import Path

import numpy as np

from ..network import SHIPPED
from .learning import train
from .lessons import lesson

_LESSONS = 800

if __name__ == "__main__":
    lessons = [lesson(Path(sys.argv[1]), seed) for seed in range(_LESSONS)]
    np.save(SHIPPED, train(lessons).weights.astype(np.float16))
    print(f"Saved {SHIPPED}")
