"""What a model or a policy did on a few fixed inputs, and whether it still does the same.

Reading a user's code never finds all that it depends on: a configuration file, a folder of
weights, a cell of a notebook. So runs and results also store a `Behaviour`, which is measured
again before they are reused.
"""

import math
import statistics
import warnings
from collections.abc import Callable, Iterable

from gscan_env.records.stored import Stored

ROUNDING = 1e-3
"""The relative difference that another processor may cause in the output of a network."""
_SIGNIFICANT_DIGITS = 6
_NEGLIGIBLE = 1e-6
_EPISODES_FOR_A_TIE = 32
"""One in this many episodes may differ, since rounding can tip a close choice of two actions."""
_STANDARD_ERRORS = 6
"""How far the averages of a random policy may move. Chance alone practically never gets there."""


class Measurement(Stored):
    """Some numbers, and how far they may move, as a share of the largest of them."""

    numbers: list[float]
    tolerance: float

    @classmethod
    def of(cls, values: Iterable[float], tolerance: float = ROUNDING) -> "Measurement":
        """Round the values for storing. One that is not finite counts as 0, since JSON has none."""
        finite = (value if math.isfinite(value) else 0.0 for value in values)
        rounded = [float(f"{value:.{_SIGNIFICANT_DIGITS}g}") for value in finite]
        return cls(numbers=rounded, tolerance=tolerance)

    def agrees_with(self, other: "Measurement") -> bool:
        """Return whether the two are equal but for rounding."""
        if len(self.numbers) != len(other.numbers):
            return False
        allowed = self.tolerance * max(map(abs, self.numbers), default=0) + _NEGLIGIBLE
        return all(abs(a - b) <= allowed for a, b in zip(self.numbers, other.numbers, strict=True))


class Behaviour(Stored):
    """The actions that were taken on some fixed examples, and numbers that were measured there."""

    examples: str
    """A digest of the examples. Behaviour on other examples cannot be compared."""
    episodes: list[str] = []
    """The actions on each example, one digit for each."""
    is_random: bool = False
    """Whether a second try gave other actions."""
    measurements: dict[str, Measurement] = {}
    """Only numbers that came out the same in a second try are kept."""

    def change_to(self, other: "Behaviour") -> str | None:
        """Say how `other` differs, beyond rounding and chance. Return None if it does not."""
        if self.examples != other.examples:
            return None
        for name, measurement in self.measurements.items():
            again = other.measurements.get(name)
            if again is not None and not measurement.agrees_with(again):
                return f"other {name}"

        count = len(self.episodes)
        changed = sum(a != b for a, b in zip(self.episodes, other.episodes, strict=False))
        if changed <= count // _EPISODES_FOR_A_TIE:
            return None
        if (self.is_random or other.is_random) and _alike_on_average(self.episodes, other.episodes):
            return None
        return f"other actions on {changed} of {count} fixed examples"


def behaviour_change(before: Behaviour | None, after: Behaviour | None) -> str | None:
    """Say how a behaviour has changed. Return None if it has not, or if either was not measured."""
    if before is None or after is None:
        return None
    return before.change_to(after)


def if_possible(measure: Callable[[], Behaviour | None]) -> Behaviour | None:
    """Measure a behaviour for a new record. If the user's code raises, warn and return None.

    Some code only runs on a GPU, and must not be kept from its real work.
    """
    try:
        return measure()
    except Exception as error:
        warnings.warn(
            f"your code raised {type(error).__name__} ({error}) in a short check on the CPU. "
            "Without that check, later edits are noticed only in its Python files",
            stacklevel=2,
        )
        return None


def change_since(before: Behaviour | None, measure: Callable[[], Behaviour | None]) -> str | None:
    """Measure a stored behaviour again, and say how it has changed. Return None if it has not."""
    if before is None:
        return None
    try:
        return behaviour_change(before, measure())
    except Exception as error:
        return f"an error ({type(error).__name__}: {error})"


def _alike_on_average(episodes: list[str], others: list[str]) -> bool:
    """Return whether both take each action about as often, by a paired test over the examples."""
    for action in set("".join(episodes + others)):
        gaps = [a.count(action) - b.count(action) for a, b in zip(episodes, others, strict=True)]
        # A few equal gaps would otherwise pass for certainty.
        deviation = max(statistics.pstdev(gaps), 0.5)
        if abs(statistics.mean(gaps)) > _STANDARD_ERRORS * deviation / math.sqrt(len(gaps)):
            return False
    return True
