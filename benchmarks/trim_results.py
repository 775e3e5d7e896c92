"""Removes from the committed results the details that no page shows, to keep the repository small.

Run it before you commit a result. Every score stays, and so do the record of what made it and the
outcome of each example, from which `Result.to_frame(by="example")` gives any breakdown again.
"""

from pathlib import Path

from gscan_env.evaluation.results import RESULT_FORMAT
from gscan_env.utils.files import parse_json, write_json

RESULTS = Path(__file__).resolve().parent / "results"

SHOWN = {
    "adverb": ("attention/command-reward-*", "rewards/command-*"),
    "length": ("thesis/length-*",),
    "endings": ("thesis/seq2seq-blind-*",),
}
"""The breakdowns and other details that a table reads, each with the files that it reads."""


def _is_shown(detail, path):
    return any(path.match(pattern) for pattern in SHOWN.get(detail, ()))


def _trimmed_split(scores, path):
    """Return one split's scores without their details. Older formats lack some of the keys."""
    trimmed = dict(scores)
    if "breakdowns" in scores:
        breakdowns = scores["breakdowns"].items()
        trimmed["breakdowns"] = {name: part for name, part in breakdowns if _is_shown(name, path)}
    if "failures" in scores:
        failures = scores["failures"].items()
        trimmed["failures"] = {kind: part | {"samples": []} for kind, part in failures}
    for detail in ("endings", "paths"):
        if detail in scores and not _is_shown(detail, path):
            trimmed[detail] = {}
    return trimmed


def untrimmed():
    """Yield the path of each result that still has details, with its content without them."""
    for path in sorted(RESULTS.rglob("*.json")):
        stored = parse_json(path)
        if stored.get("format") != RESULT_FORMAT:
            continue
        splits = {name: _trimmed_split(scores, path) for name, scores in stored["splits"].items()}
        if splits != stored["splits"]:
            stored.pop("checksum", None)
            yield path, stored | {"splits": splits}


if __name__ == "__main__":
    for path, result in untrimmed():
        write_json(path, result)
