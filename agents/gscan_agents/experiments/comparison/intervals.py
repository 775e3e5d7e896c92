"""The difference of two scores in points, with its 95% interval and a two-sided p."""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

_Z = stats.norm.ppf(0.975)
_SUREST = 8.0
"""In standard deviations. No p is worked out beyond it."""


class Difference(NamedTuple):
    difference: float
    low: float
    high: float
    p: float
    test: str


def _points(difference: float, low: float, high: float, p: float, test: str) -> Difference:
    if p >= 0.05:  # an exact test is more careful than its approximate interval
        low, high = min(low, 0), max(high, 0)
    return Difference(100 * difference, 100 * max(low, -1), 100 * min(high, 1), float(p), test)


def paired(only_a: float, only_b: float, examples: int) -> Difference:
    """From what one side alone gets right: McNemar's test, and Bonett and Price's interval."""
    a, b = (only_a + 1) / (examples + 2), (only_b + 1) / (examples + 2)
    reach = _Z * np.sqrt((a + b - (a - b) ** 2) / (examples + 2))
    differing = round(only_a) + round(only_b)
    p = stats.binomtest(round(only_a), differing).pvalue if differing else 1.0
    difference = (only_a - only_b) / examples
    return _points(difference, a - b - reach, a - b + reach, p, "McNemar's exact test")


def unpaired(right_a: int, right_b: int, examples: int) -> Difference:
    """From the two scores alone: Fisher's exact test, and Newcombe's interval."""
    a, b = right_a / examples, right_b / examples
    (a_low, a_high), (b_low, b_high) = (
        stats.binomtest(right, examples).proportion_ci(method="wilson")
        for right in (right_a, right_b)
    )
    low, high = a - b - np.hypot(a - a_low, b_high - b), a - b + np.hypot(a_high - a, b - b_low)
    p = stats.fisher_exact([[right_a, examples - right_a], [right_b, examples - right_b]]).pvalue
    return _points(a - b, low, high, p, "Fisher's exact test, unpaired")


def _over_seeds(a: np.ndarray, b: np.ndarray, of_examples: float, test: str) -> Difference:
    """Welch's test on the seeds' scores, widened by a variance that comes from the examples.

    Each of the two parts has its own critical value, as in Banerjee's interval.
    """
    # A side with one run is taken to vary as the other does.
    with warnings.catch_warnings(action="ignore"):  # of seeds that agree to the last digit
        found = stats.ttest_ind(a, b, equal_var=min(len(a), len(b)) == 1)
        low, high = found.confidence_interval()
    difference, freedom = a.mean() - b.mean(), np.nan_to_num(found.df, nan=1)
    error = np.nan_to_num((high - low) / 2 / stats.t.ppf(0.975, freedom))

    def reach(z: float) -> float:
        return np.hypot(stats.t.isf(stats.norm.sf(z), freedom) * error, z * of_examples**0.5)

    z = _SUREST if difference else 0.0
    if reach(z) > abs(difference) > reach(0):
        z = optimize.brentq(lambda z: reach(z) - abs(difference), 0, z)
    ends = difference - reach(_Z), difference + reach(_Z)
    return _points(difference, *ends, 2 * stats.norm.sf(z), test)


def _no_surer(found: Difference, floor: Difference) -> Difference:
    """Seeds that happen to agree must not make it surer than the examples alone allow."""
    ends = min(found.low, floor.low), max(found.high, floor.high)
    return Difference(found.difference, *ends, max(found.p, floor.p), found.test)


def of_outcomes(a: np.ndarray, b: np.ndarray) -> Difference:
    """Each side is `[run, example]`: whether the run got that example right."""
    gap = a.mean(0) - b.mean(0)
    floor = paired(gap[gap > 0].sum(), -gap[gap < 0].sum(), len(gap))
    if len(a) == len(b) == 1:
        return floor
    test = "a t test over seeds, widened for the examples"
    return _no_surer(_over_seeds(a.mean(1), b.mean(1), gap.var() / len(gap), test), floor)


def of_scores(a: np.ndarray, b: np.ndarray, examples: int) -> Difference:
    """Each side is its runs' scores as shares, where no outcomes are stored."""
    if not (np.ptp(a) or np.ptp(b)):
        return unpaired(round(a.mean() * examples), round(b.mean() * examples), examples)
    name = "Welch's" if min(len(a), len(b)) > 1 else "Student's"
    return _over_seeds(a, b, 0, f"{name} test over seeds, unpaired")
