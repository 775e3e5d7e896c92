"""Statistical tests of the difference between two scores.

Each takes counts, or scores from 0 to 1, and returns a `Difference` in percentage points.
"""

import warnings
from typing import NamedTuple

import numpy as np
from scipy import optimize, stats

SIGNIFICANCE_LEVEL = 0.05
_UPPER_QUANTILE = 1 - SIGNIFICANCE_LEVEL / 2
_CRITICAL_Z = stats.norm.ppf(_UPPER_QUANTILE)
_MAX_Z = 8.0
"""No p-value is worked out for a difference of more standard deviations than this."""


class Difference(NamedTuple):
    """A's score minus B's, with its 95% interval, a two-sided p-value and the name of the test."""

    difference: float
    low: float
    high: float
    p: float
    test: str


def _in_points(difference: float, low: float, high: float, p: float, test: str) -> Difference:
    """Turn a difference and its interval from fractions into percentage points."""
    if p >= SIGNIFICANCE_LEVEL:
        # An exact test is more careful than its approximate interval. The two must agree.
        low, high = min(low, 0), max(high, 0)
    return Difference(100 * difference, 100 * max(low, -1), 100 * min(high, 1), float(p), test)


def paired(only_a: float, only_b: float, examples: int) -> Difference:
    """Apply McNemar's exact test, with the interval of Bonett and Price.

    `only_a` is the number of examples that A gets right and B gets wrong, and `only_b` the reverse.
    """
    # The interval adds one example to each of the two counts.
    share_a = (only_a + 1) / (examples + 2)
    share_b = (only_b + 1) / (examples + 2)
    center = share_a - share_b
    margin = _CRITICAL_Z * np.sqrt((share_a + share_b - center**2) / (examples + 2))

    disagreements = round(only_a) + round(only_b)
    p = stats.binomtest(round(only_a), disagreements).pvalue if disagreements else 1.0

    difference = (only_a - only_b) / examples
    return _in_points(difference, center - margin, center + margin, p, "McNemar's exact test")


def unpaired(right_a: int, right_b: int, examples: int) -> Difference:
    """Apply Fisher's exact test to two counts of right answers, with Newcombe's interval."""
    a, b = right_a / examples, right_b / examples
    a_low, a_high = stats.binomtest(right_a, examples).proportion_ci(method="wilson")
    b_low, b_high = stats.binomtest(right_b, examples).proportion_ci(method="wilson")
    low = a - b - np.hypot(a - a_low, b_high - b)
    high = a - b + np.hypot(a_high - a, b - b_low)

    p = stats.fisher_exact([[right_a, examples - right_a], [right_b, examples - right_b]]).pvalue
    return _in_points(a - b, low, high, p, "Fisher's exact test, unpaired")


def _over_seeds(a: np.ndarray, b: np.ndarray, example_variance: float, test: str) -> Difference:
    """Apply Welch's test to each side's `[seed]` scores.

    `example_variance` is the further variance that comes from testing on finitely many examples.
    As in Banerjee's interval, each of the two sources of variance has its own critical value.
    """
    # A side with one run has no variance of its own, so it is taken to vary as the other does.
    equal_variances = min(len(a), len(b)) == 1
    with warnings.catch_warnings(action="ignore"):  # SciPy warns if the seeds agree exactly.
        t_test = stats.ttest_ind(a, b, equal_var=equal_variances)
        low, high = t_test.confidence_interval()
    degrees_of_freedom = np.nan_to_num(t_test.df, nan=1)
    critical_t = stats.t.ppf(_UPPER_QUANTILE, degrees_of_freedom)
    seed_error = np.nan_to_num((high - low) / 2 / critical_t)
    example_error = example_variance**0.5

    def margin(z: float) -> float:
        """Return half the interval's width, at the confidence of `z` standard deviations."""
        t = stats.t.isf(stats.norm.sf(z), degrees_of_freedom)
        return np.hypot(t * seed_error, z * example_error)

    # The p-value belongs to the z at which the interval just reaches 0.
    difference = a.mean() - b.mean()
    z = _MAX_Z if difference else 0.0
    if margin(0) < abs(difference) < margin(z):
        z = optimize.brentq(lambda z: margin(z) - abs(difference), 0, z)
    p = 2 * stats.norm.sf(z)

    half_width = margin(_CRITICAL_Z)
    return _in_points(difference, difference - half_width, difference + half_width, p, test)


def of_outcomes(a: np.ndarray, b: np.ndarray) -> Difference:
    """Test two sides, each given as `[run, example]`: whether that run got that example right."""
    gaps = a.mean(axis=0) - b.mean(axis=0)  # [example]
    by_examples = paired(gaps[gaps > 0].sum(), -gaps[gaps < 0].sum(), len(gaps))
    if len(a) == len(b) == 1:
        return by_examples

    test = "a t test over seeds, widened for the examples"
    by_seeds = _over_seeds(a.mean(axis=1), b.mean(axis=1), gaps.var() / len(gaps), test)
    # Seeds that happen to agree must not make the result surer than the examples alone allow.
    return by_seeds._replace(
        low=min(by_seeds.low, by_examples.low),
        high=max(by_seeds.high, by_examples.high),
        p=max(by_seeds.p, by_examples.p),
    )


def of_scores(a: np.ndarray, b: np.ndarray, examples: int) -> Difference:
    """Test two sides of which only the `[run]` scores are known, and not each example's outcome."""
    seeds_vary = np.ptp(a) > 0 or np.ptp(b) > 0
    if not seeds_vary:
        return unpaired(round(a.mean() * examples), round(b.mean() * examples), examples)
    name = "Welch's" if min(len(a), len(b)) > 1 else "Student's"
    return _over_seeds(a, b, 0, f"{name} test over seeds, unpaired")
