"""Filtering in an HMM with too many states to visit, of which only a few are likely at once.

The model is a function from a state to its successors, so a step takes as long however many states there are. Each
state also carries what was learnt along the likeliest way into it. With nothing pruned, the chances are exact.
"""

from collections.abc import Callable, Hashable, Iterable
from operator import itemgetter


class Beam[State: Hashable, Carried]:
    def __init__(self, width: int, floor: float) -> None:
        """It keeps up to `width` states, with at least `floor` times the chance of the likeliest."""
        self._width = width
        self._floor = floor
        self.paths: list[tuple[float, State, Carried]] = []  # the likeliest first; their chances add up to about 1

    def step(
        self,
        moves: Callable[[State, Carried], Iterable[tuple[float, State, Carried]]],
        entering: Iterable[tuple[float, State, Carried]] = (),
    ) -> float:
        """Take in an output. Returns its chance given those before, or 0 and leaves the states if it had none.

        `moves` gives each successor with the chance of going there and of the output. `entering` adds ways in that
        are the same from every state.
        """
        ways = [
            (chance * move, state, carried)
            for chance, origin, brought in self.paths
            for move, state, carried in moves(origin, brought)
        ]
        return self._keep([*ways, *entering])

    def add(self, ways: Iterable[tuple[float, State, Carried]]) -> float:
        """Ways that were left out of the last step, on the scale of `paths`. Returns the new total on that scale."""
        return self._keep([*self.paths, *ways])

    def _keep(self, ways: list[tuple[float, State, Carried]]) -> float:
        ways.sort(key=itemgetter(0))
        chances: dict[State, float] = {}
        carries: dict[State, Carried] = {}
        for chance, state, carried in ways:
            chances[state] = chances.get(state, 0.0) + chance
            carries[state] = carried
        total = sum(chances.values())
        if total > 0:
            kept = sorted(chances.items(), key=itemgetter(1), reverse=True)[: self._width]
            least = self._floor * kept[0][1]
            self.paths = [(chance / total, state, carries[state]) for state, chance in kept if chance > least]
        return total
