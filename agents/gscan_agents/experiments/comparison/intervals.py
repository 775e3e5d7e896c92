"""The difference of two scores in points, with its 95% interval and a two-sided p."""

from typing import NamedTuple

import numpy as np
from scipy import stats

_Z = stats.norm.ppf(0.975)
_RESAMPLES, _AT_ONCE = 4000, 100


class Difference(NamedTuple):
    difference: float
    low: float
    high: float
    p: float
    test: str


def _points(difference: float, low: float, high: float, p: float, test: str) -> Difference:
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


def _resampled_variance(a: np.ndarray, b: np.ndarray) -> float:
    """The variance of the difference when each side's seeds and the shared examples are redrawn.

    Drawing one seed fewer than there are undoes the bootstrap's shrinkage of small samples.
    """
    rng, count = np.random.default_rng(0), a.shape[1]
    patterns, shares = np.unique(np.vstack([a, b]), axis=1, return_counts=True)
    differences = []
    for _ in range(_RESAMPLES // _AT_ONCE):
        scores = rng.multinomial(count, shares / count, _AT_ONCE) @ patterns.T.astype(float) / count
        means = []
        for side in np.split(scores, [len(a)], axis=1):
            drawn = rng.integers(side.shape[1], size=(_AT_ONCE, max(side.shape[1] - 1, 1)))
            means.append(np.take_along_axis(side, drawn, 1).mean(1))
        differences.append(means[0] - means[1])
    return float(np.var(differences))


def _across_seeds(
    a: np.ndarray, b: np.ndarray, variance: float, floor: Difference, test: str
) -> Difference:
    """Student's t with Welch's degrees of freedom, never surer than `floor`, the examples alone.

    `a` and `b` are the seeds' scores. A side with one run is taken to vary as the other does.
    """
    several = [side for side in (a, b) if len(side) > 1]
    parts = [side.var(ddof=1) / len(side) for side in several]
    freedom = min(len(side) for side in several) - 1.0
    if len(several) == 1:
        variance += several[0].var(ddof=1)
    elif sum(parts) > 0:
        shares = (part**2 / (len(side) - 1) for part, side in zip(parts, several, strict=True))
        # With few seeds, one side's spread is often missed, and Welch's figure is then too bold.
        freedom = min(sum(parts) ** 2 / sum(shares), 2 * freedom - 1)
    difference, error = a.mean() - b.mean(), np.sqrt(variance)
    reach = stats.t.ppf(0.975, freedom) * error
    p = 2 * stats.t.sf(abs(difference) / error, freedom) if error else 0.0
    low, high = min(difference - reach, floor.low / 100), max(difference + reach, floor.high / 100)
    return _points(difference, low, high, max(p, floor.p), test)


def of_outcomes(a: np.ndarray, b: np.ndarray) -> Difference:
    """Each side is `[run, example]`: whether the run got that example right."""
    gap = a.mean(0) - b.mean(0)
    floor = paired(gap[gap > 0].sum(), -gap[gap < 0].sum(), len(gap))
    if len(a) == len(b) == 1:
        return floor
    variance = _resampled_variance(a, b)
    return _across_seeds(a.mean(1), b.mean(1), variance, floor, "seeds and examples resampled")


def of_scores(a: np.ndarray, b: np.ndarray, examples: int) -> Difference:
    """Each side is its runs' scores as shares, where no outcomes are stored."""
    floor = unpaired(round(a.mean() * examples), round(b.mean() * examples), examples)
    if len(a) == len(b) == 1:
        return floor
    variance = sum(side.mean() * (1 - side.mean()) / examples for side in (a, b))
    variance += sum(side.var(ddof=1) / len(side) for side in (a, b) if len(side) > 1)
    return _across_seeds(a, b, variance, floor, "Welch's test over seeds, unpaired")
